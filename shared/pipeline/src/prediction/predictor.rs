//! What the library, the command line and the server all predict with.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use base::Monitor;
use corpus::build::Sources;
use corpus::{Mmseqs, Queries, Report};
use ensemble::{Model, Query, TrainingChain, Votes};
use protein::corpus::Pool;
use protein::input::Need;
use protein::{Chain, Embeddings, Prediction};

use super::batches::in_batches;
use super::evaluation::Evaluation;
use super::overlap::Overlap;

/// A secondary structure model, and perhaps a class model. Clones share both.
#[derive(Clone)]
pub struct Predictor {
    /// Gives each residue its state.
    pub model: Arc<Model>,
    /// Gives each chain its structural class, from those states.
    pub class: Option<Arc<gasvm::Model>>,
}

/// What [`Predictor::evaluate`] adds to the scores.
#[derive(Clone, Debug)]
pub struct EvaluationOptions {
    /// Look for homologues of the training chains, if MMseqs2 is on the `PATH`. On by default.
    pub homologues: bool,
    /// Score every bin's members on every bin's chains.
    pub cross_bins: bool,
    /// The corpora that the model was trained on, for a shared model, which holds no sequences.
    pub training: Vec<PathBuf>,
}

impl Default for EvaluationOptions {
    fn default() -> Self {
        Self {
            homologues: true,
            cross_bins: false,
            training: Vec::new(),
        }
    }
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
        let mut queries = Queries::open(
            &sources,
            self.need(),
            None,
            &|_, _, _| (),
            &mut Report::default(),
        )?;
        let chains = queries.by_ref().collect::<Result<_, _>>()?;
        Ok((chains, queries.take_warnings()))
    }

    /// Reads corpora whose every chain must have labels and be one that the model can predict.
    /// A chain that is given twice counts once.
    pub fn read_labelled(&self, corpora: &[impl AsRef<Path>]) -> Result<Vec<Chain>> {
        let paths: Vec<PathBuf> = corpora.iter().map(|path| path.as_ref().into()).collect();
        let (mut pool, mut chains) = (Pool::new(&paths), Vec::new());
        while let Some(chain) = pool.next().transpose()? {
            let usable = (chain.require_labels()).and_then(|_| self.model.input(&chain));
            usable.map_err(|error| pool.locate(error))?;
            chains.push(chain);
        }
        Ok(chains)
    }

    /// Scores the model on labelled chains, with and without those that overlap with its training.
    pub fn evaluate(
        &self,
        chains: &[Chain],
        options: &EvaluationOptions,
        monitor: &dyn Monitor,
    ) -> Result<Evaluation> {
        let training = self.training_chains(&options.training)?;
        let mut evaluation = Evaluation::of(&self.model, chains, options.cross_bins, monitor)?;
        if training.is_empty() {
            return Ok(evaluation);
        }
        let scored = chains.iter().filter(|chain| chain.is_labelled());
        let tallies = evaluation.per_chain.iter().map(|scores| &scores.tally);
        evaluation.overlap = Some(Overlap::of(
            &Vec::from_iter(scored.zip(tallies)),
            &training,
            Mmseqs::find().ok().filter(|_| options.homologues).as_ref(),
        )?);
        Ok(evaluation)
    }

    /// Those of the corpora, if any are given, or else the model's own.
    fn training_chains(&self, corpora: &[PathBuf]) -> Result<Vec<TrainingChain>> {
        if corpora.is_empty() {
            return Ok(self.model.training_chains()?);
        }
        let mut chains = Vec::new();
        for chain in Pool::new(corpora) {
            let chain = chain?;
            let (id, seq) = (chain.id().into(), chain.seq().into());
            chains.push(TrainingChain { id, seq });
        }
        // The model's own order, which decides between equally close relatives.
        chains.sort();
        let (given, trained) = (chains.len(), self.model.outline().corpus.chains);
        if given != trained {
            tracing::warn!(
                "the training corpus given has {given} chains, but the model was trained on {trained}"
            );
        }
        Ok(chains)
    }
}

/// Gives each prediction the class of its states, if there is a class model.
pub fn with_classes(
    mut predictions: Vec<Prediction>,
    class: Option<&gasvm::Model>,
) -> Result<Vec<Prediction>> {
    class.map_or(Ok(()), |model| model.annotate(&mut predictions))?;
    Ok(predictions)
}
