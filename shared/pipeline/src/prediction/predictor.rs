//! What the library, the command line and the server all predict with.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use base::Monitor;
use corpus::build::Sources;
use corpus::{Queries, Report};
use ensemble::{Channels, Model, Query, Votes};
use protein::input::Need;
use protein::{Chain, Embeddings, Prediction};

use super::batches::in_batches;
use super::evaluation::Evaluation;
use super::options::{EvaluationOptions, read_labelled};

/// A secondary structure model, and perhaps a class model. Clones share both.
#[derive(Clone)]
pub struct Predictor {
    /// Gives each residue its state.
    pub model: Arc<Model>,
    /// Gives each chain its structural class, from those states.
    pub class: Option<Arc<gasvm::Model>>,
}

impl Predictor {
    /// Opens a model file and verifies its checksum.
    pub fn open(model: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            model: Model::open(model.as_ref())?.into(),
            class: None,
        })
    }

    /// Adds a model from `psrsm class train`, so that each prediction has a class.
    pub fn with_class_model(self, path: impl AsRef<Path>) -> Result<Self> {
        let class = Some(gasvm::Model::open(path.as_ref())?.into());
        Ok(Self { class, ..self })
    }

    /// Says where each chain's vectors are, for a model trained by the recipe `embeddings`.
    pub fn with_embeddings(self, embeddings: Arc<dyn Embeddings>) -> Result<Self> {
        let model = self.model.with_embeddings(embeddings)?.into();
        Ok(Self { model, ..self })
    }

    /// What the model needs of a chain, which decides how a FASTA file is read for it.
    pub fn need(&self) -> Need {
        match self.model.outline().recipe.channels.needs_pssm() {
            true => Need::Profiles,
            false => Need::Sequences,
        }
    }

    /// A prediction for each chain, in order, computed on the current rayon pool. A repeated chain
    /// is computed once.
    pub fn predict(&self, chains: &[Chain], monitor: &dyn Monitor) -> Result<Vec<Prediction>> {
        let (mut places, mut order, mut distinct) = (HashMap::new(), Vec::new(), Vec::new());
        in_batches(chains, monitor, |batch, monitor| {
            let mut new = Vec::new();
            for chain in batch {
                let (input, next) = (self.model.input(chain)?, places.len());
                order.push(*places.entry(input.digest()).or_insert_with(|| {
                    new.push(input);
                    next
                }));
            }
            distinct.extend(self.model.predict(&new, monitor)?);
            Ok(())
        })?;
        let predictions = order.iter().map(|&place| distinct[place].clone()).collect();
        with_classes(predictions, self.class.as_deref())
    }

    /// The last step of [`predict`](Self::predict), for a server that has asked the model for
    /// queries and votes itself.
    pub fn conclude(&self, voted: &[(Query, Vec<Votes>)]) -> Result<Vec<Prediction>> {
        let predictions = (voted.iter()).map(|(query, votes)| self.model.conclude(query, votes));
        with_classes(predictions.collect(), self.class.as_deref())
    }

    /// Reads files and folders as `psrsm predict` does. Also gives a warning for each record that
    /// was skipped or changed.
    pub fn read(&self, inputs: &[impl AsRef<Path>]) -> Result<(Vec<Chain>, Vec<String>)> {
        let inputs: Vec<PathBuf> = inputs.iter().map(|path| path.as_ref().into()).collect();
        let sources = Sources {
            inputs: &inputs,
            ..Sources::default()
        };
        drain(Queries::open(
            &sources,
            self.need(),
            None,
            &|_, _, _| (),
            &mut Report::default(),
        )?)
    }

    /// The same, from what such a file would hold.
    pub fn read_text(&self, text: &str) -> Result<(Vec<Chain>, Vec<String>)> {
        drain(Queries::from_text("query", text, self.need())?)
    }

    /// Reads corpora whose every chain must have labels and be one that the model can predict.
    /// A chain that is given twice counts once.
    pub fn read_labelled(&self, corpora: &[impl AsRef<Path>]) -> Result<Vec<Chain>> {
        read_labelled(corpora, |chain| self.model.input(chain).map(drop))
    }

    /// Scores the model on labelled chains, with and without those that overlap with its training.
    pub fn evaluate(
        &self,
        chains: &[Chain],
        options: &EvaluationOptions,
        monitor: &dyn Monitor,
    ) -> Result<Evaluation> {
        let (mut training, trained) = (
            options.training_chains()?,
            self.model.outline().corpus.chains,
        );
        match training.len() {
            0 => training = self.model.training_chains()?,
            given if given != trained => tracing::warn!(
                "the training corpus given has {given} chains, but the model was trained on {trained}"
            ),
            _ => {}
        }
        Evaluation::of(&self.model, chains, options.cross_bins, monitor)?
            .with_overlap(chains, &training, options)
    }

    /// Whether it was trained by the recipe `embeddings`.
    pub fn reads_embeddings(&self) -> bool {
        matches!(
            self.model.outline().recipe.channels,
            Channels::Embeddings(_)
        )
    }
}

fn drain(mut queries: Queries) -> Result<(Vec<Chain>, Vec<String>)> {
    let chains = queries.by_ref().collect::<Result<_, _>>()?;
    Ok((chains, queries.take_warnings()))
}

/// Gives each prediction the class of its states, if there is a class model.
pub fn with_classes(
    mut predictions: Vec<Prediction>,
    class: Option<&gasvm::Model>,
) -> Result<Vec<Prediction>> {
    class.map_or(Ok(()), |model| model.annotate(&mut predictions))?;
    Ok(predictions)
}
