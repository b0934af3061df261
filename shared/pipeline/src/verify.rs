//! Training a model again from its own recipe and seed, and comparing.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base::Monitor;
use ensemble::{Model, TrainingChain};
use protein::{Chain, Embeddings};

use crate::executor::Executor;
use crate::train::train_on;
use crate::training_set::{Training, TrainingSet, read_chains};
use crate::values::CorpusHasher;

/// The error of a model that training again does not give.
#[derive(Debug, thiserror::Error)]
#[error("not verified: {0}")]
pub struct Mismatch(String);

/// A model whose corpus, weights and solver are at hand.
pub struct Verification {
    model: Arc<Model>,
    set: TrainingSet,
}

impl Verification {
    /// Checks all that costs no training: the corpus, then the weights, then the solver's version.
    pub fn new(
        model: Arc<Model>,
        corpora: Vec<PathBuf>,
        embeddings: Option<Arc<dyn Embeddings>>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (recipe, seed) = (model.outline().recipe.clone(), model.outline().seed);
        let (mut hasher, mut chains) = (
            CorpusHasher::new(recipe.clone(), embeddings.clone())?,
            Vec::new(),
        );
        let read = read_chains(&corpora, monitor, &mut |chain| {
            hasher
                .add(&chain)
                .map(|()| chains.push(chain.stripped(recipe.channels.needs_pssm())))
        });
        read.context("the model cannot have been trained on this corpus")?;
        let (given, trained) = (hasher.finish(), &model.outline().corpus);
        if given != *trained {
            bail!(Mismatch(format!(
                "the corpus differs: the model was trained on {} chains of {} residues (hash {:.12}), \
                 and this has {} of {} (hash {:.12}){}",
                trained.chains,
                trained.residues,
                trained.hash.to_string(),
                given.chains,
                given.residues,
                given.hash.to_string(),
                first_stranger(&model.training_chains()?, &chains)
            )));
        }

        let training = Training {
            corpora,
            recipe,
            seed,
            embeddings,
        };
        let set = training.collect(|sink| Ok(chains.into_iter().try_for_each(sink)?))?;
        if let (TrainingSet::Sequences(set), Some(pinned)) = (&set, model.vectors())
            && let Some(found) = set.vectors.encoder().filter(|found| *found != pinned)
        {
            bail!(Mismatch(format!(
                "the weights differ: the language model's file has the hash {}, and training used {}; \
                 set PSRSM_WEIGHTS to a folder with those",
                found.weights, pinned.weights
            )));
        }
        let solver = model.describe().versions.solver;
        ensure!(
            solver == svm::VERSION,
            Mismatch(format!(
                "the solver's version differs: the model is from version {solver}, and this psrsm has {}",
                svm::VERSION
            ))
        );
        Ok(Self { model, set })
    }

    /// Trains the whole model again.
    pub fn whole(&self, executor: &mut dyn Executor) -> Result<()> {
        let bytes = train_on(&self.set, executor, || Ok(Vec::new()))?;
        let mut again = Model::from_bytes("the new model", bytes.into())?;
        if self.is_shared()? {
            again = Model::from_bytes("its shared copy", again.write_shared(Vec::new())?.into())?;
        }
        match self.model.first_difference(&again)? {
            Some(part) => bail!(Mismatch(format!("{part} differs"))),
            None => Ok(()),
        }
    }

    /// Trains one member again, by default the cheapest, on the current rayon pool. Returns its name.
    pub fn one_member(&self, number: Option<usize>, monitor: &dyn Monitor) -> Result<String> {
        ensure!(
            !self.is_shared()?,
            "a shared model has lost the rows that its members were trained on, so it can only be verified whole"
        );
        let members = self.model.members();
        let number = number.or((0..members.len()).min_by_key(|&own| members[own].samples));
        let member = self.model.trained_member(number.unwrap_or(0))?;
        let member =
            member.with_context(|| format!("the members are 0 to {}", members.len() - 1))?;
        // A projection's table is taken on trust, since making it again is most of the work.
        if let TrainingSet::Profiles(tables) = &self.set {
            ensure!(
                tables.outlines[0] == *self.model.outline(),
                Mismatch("the tables or the subspaces differ".into())
            );
        }
        let again = member.task.train(&member.table, monitor)?;
        ensure!(
            again.to_bytes() == member.bytes,
            Mismatch(format!("{} differs", member.name))
        );
        Ok(member.name)
    }

    fn is_shared(&self) -> Result<bool> {
        Ok(self.model.training_chains()?.is_empty())
    }
}

/// Names a chain that only one side has, if the model knows its own.
fn first_stranger(trained: &[TrainingChain], given: &[Chain]) -> String {
    let trained = BTreeSet::from_iter(trained.iter().map(|chain| (&*chain.id, &*chain.seq)));
    let given = given.iter().filter(|chain| chain.is_labelled());
    let given = BTreeSet::from_iter(given.map(|chain| (chain.id(), chain.seq())));
    match (trained.difference(&given).next(), given.difference(&trained).next()) {
        _ if trained.is_empty() => String::new(),
        (Some((lost, _)), _) => format!("; it lacks the model's chain {lost}, or has another sequence for it"),
        (_, Some((new, _))) => format!("; the model lacks its chain {new}"),
        _ => "; the labelled chains have the same ids and sequences, so look at their labels and profiles".into(),
    }
}
