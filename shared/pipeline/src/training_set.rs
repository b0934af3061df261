//! From corpus files to the chains that a model learns from.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use base::Monitor;
use bytes::Bytes;
use ensemble::{
    Binned, Binner, Channels, EsmSettings, Levels, NoChannels, Recipe, Tables, Vectors,
};
use protein::{Chain, corpus};
use serde::{Deserialize, Serialize};

/// All that decides a model's bytes.
#[derive(Clone, Debug)]
pub struct Training {
    pub corpora: Vec<PathBuf>,
    pub recipe: Recipe,
    pub seed: u64,
}

#[expect(clippy::large_enum_variant, reason = "a run has one")]
pub enum TrainingSet {
    Profiles(Tables),
    /// These have no channels until a projection is fitted.
    Sequences(Sequences),
}

#[derive(Serialize, Deserialize)]
pub struct Sequences {
    recipe: Recipe,
    pub seed: u64,
    pub vectors: Vectors,
    pub shape: esm::Shape,
    chains: Vec<Chain>,
}

/// Takes a chain, or says why it cannot be used.
pub type Sink<'a> = &'a mut dyn FnMut(Chain) -> protein::Result<()>;

/// Passes on each chain of the corpora, and adds the file and line to a complaint about one.
pub fn read_chains(corpora: &[PathBuf], monitor: &dyn Monitor, each: Sink) -> Result<()> {
    let mut chains = corpus::Pool::new(corpora);
    while let Some(chain) = chains.next() {
        each(chain?).map_err(|error| chains.locate(error))?;
        ensure!(!monitor.cancelled(), ensemble::Error::Cancelled);
    }
    Ok(())
}

impl Training {
    pub(crate) fn read(&self, monitor: &dyn Monitor) -> Result<TrainingSet> {
        self.collect(|sink| read_chains(&self.corpora, monitor, sink))
    }

    /// Of the chains that `source` passes on. It may download a language model, but only once it
    /// knows that they can train a model.
    pub(crate) fn collect(&self, source: impl FnOnce(Sink) -> Result<()>) -> Result<TrainingSet> {
        let (recipe, seed) = (self.recipe.clone().with(&Default::default())?, self.seed);
        match &recipe.channels {
            Channels::Pssm { score_scale } => {
                let levels = Levels::new(*score_scale);
                let mut binner = Binner::<Bytes>::new(recipe, seed);
                source(&mut |chain| {
                    chain.require_labels()?;
                    binner.add(&chain, levels.channels(&chain)?.into())
                })?;
                Ok(TrainingSet::Profiles(report(binner.finish()?).tables()?))
            }
            Channels::Esm(settings) => {
                let mut chains = Vec::new();
                source(&mut |chain| {
                    let bare = Chain::new(chain.id(), chain.seq())?;
                    let bare = bare.with_labels(chain.require_labels()?.as_str())?;
                    chains.push(match chain.resolved() {
                        Some(resolved) => bare.with_resolved(resolved.into())?,
                        None => bare,
                    });
                    Ok(())
                })?;
                report(bin(&recipe, seed, &chains)?);
                let (shape, vectors) = settings.find()?;
                Ok(TrainingSet::Sequences(Sequences {
                    recipe,
                    seed,
                    vectors,
                    shape,
                    chains,
                }))
            }
        }
    }
}

impl Sequences {
    pub fn binned(&self) -> Result<Binned<NoChannels>> {
        bin(&self.recipe, self.seed, &self.chains)
    }

    pub fn settings(&self) -> Result<&EsmSettings> {
        (self.recipe.channels.esm()).ok_or_else(|| anyhow::anyhow!("the plan is damaged"))
    }
}

fn bin(recipe: &Recipe, seed: u64, chains: &[Chain]) -> Result<Binned<NoChannels>> {
    let mut binner = Binner::new(recipe.clone(), seed);
    chains.iter().try_for_each(|chain| binner.add(chain, []))?;
    Ok(binner.finish()?)
}

fn report<C>(binned: Binned<C>) -> Binned<C> {
    tracing::info!(
        "corpus: {} chains, {} residues; bins: {}; members in each: {}",
        binned.corpus.chains,
        binned.corpus.residues,
        binned.bins(),
        binned.recipe.members
    );
    (binned.merges.iter()).for_each(|merge| tracing::warn!("{merge}"));
    let taught = binned.targets();
    for target in binned
        .recipe
        .all_targets()
        .filter(|target| !taught.contains(target))
    {
        tracing::warn!(
            "the corpus has no labels that teach {}, so the model goes without",
            target.name()
        );
    }
    binned
}
