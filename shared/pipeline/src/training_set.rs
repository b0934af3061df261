//! From corpus files to the chains that a model learns from.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use base::Monitor;
use ensemble::{Binned, Binner, Channels, Given, Origin, Recipe, Tables};
use protein::{Chain, Embeddings, corpus};
use serde::{Deserialize, Serialize};

use crate::values::{Values, name_of};

/// All that decides a model's bytes.
#[derive(Clone, Debug)]
pub struct Training {
    pub corpora: Vec<PathBuf>,
    pub recipe: Recipe,
    pub seed: u64,
    /// Each chain's vectors, for the recipe `embeddings`.
    pub embeddings: Option<Arc<dyn Embeddings>>,
}

#[expect(clippy::large_enum_variant, reason = "a run has one")]
pub enum TrainingSet {
    Profiles(Tables),
    /// These have no channels until a projection is fitted.
    Sequences(Sequences),
}

#[derive(Serialize, Deserialize)]
pub struct Sequences {
    pub recipe: Recipe,
    pub seed: u64,
    pub vectors: Origin,
    /// Of a language model.
    pub shape: Option<esm::Shape>,
    chains: Vec<Chain>,
    /// The hash of each chain's vectors, if they come with it.
    #[serde(default)]
    hashes: Vec<String>,
    /// Absent in a job array, whose `plan` has stored the vectors.
    #[serde(skip)]
    pub given: Option<Given>,
}

/// A chain as a projection sees it.
#[derive(Clone)]
pub struct Subject<'a> {
    /// Equal for chains with equal vectors: the hash of those, or under a language model the sequence.
    pub name: String,
    pub chain: &'a Chain,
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
        let (mut binner, mut values) = (
            Binner::new(recipe.clone(), seed),
            Values::new(&recipe.channels, self.embeddings.clone())?,
        );
        let (mut chains, mut hashes) = (Vec::new(), Vec::new());
        source(&mut |chain| {
            let own = values.read(&chain)?;
            binner.add(&chain, own.clone())?;
            if values.levels.is_none() {
                hashes.extend(
                    values
                        .given
                        .as_ref()
                        .map(|_| String::from_utf8_lossy(&own).into()),
                );
                chains.push(chain.stripped(recipe.channels.needs_pssm()));
            }
            Ok(())
        })?;
        let binned = report(binner.finish()?);
        let (shape, vectors) = match (&recipe.channels, values.width) {
            (Channels::Esm(settings), _) => {
                let (shape, vectors) = settings.find()?;
                (Some(shape), Origin::Encoder(vectors))
            }
            (_, Some(width)) => (None, Origin::Given { width }),
            (_, None) => return Ok(TrainingSet::Profiles(binned.tables()?)),
        };
        Ok(TrainingSet::Sequences(Sequences {
            recipe,
            seed,
            vectors,
            shape,
            chains,
            hashes,
            given: values.given,
        }))
    }
}

impl Sequences {
    /// A chain's values are the hash of its vectors, if they come with it.
    pub fn binned(&self) -> Result<Binned<&str>> {
        let mut binner = Binner::new(self.recipe.clone(), self.seed);
        for (index, chain) in self.chains.iter().enumerate() {
            binner.add(chain, self.hashes.get(index).map_or("", String::as_str))?;
        }
        Ok(binner.finish()?)
    }

    /// Those with a label.
    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let subjects = self
            .chains
            .iter()
            .enumerate()
            .map(|(index, chain)| Subject {
                name: (self.hashes.get(index).cloned()).unwrap_or_else(|| chain.seq().into()),
                chain,
            });
        subjects.filter(|subject| subject.chain.is_labelled())
    }

    /// For a chain that is not trained on.
    pub fn subject<'a>(&self, chain: &'a Chain) -> Result<Subject<'a>> {
        let name = match &self.given {
            Some(given) => name_of(&given.read(chain, Some(self.vectors.width()))?.into_bytes()),
            None => chain.seq().into(),
        };
        Ok(Subject { name, chain })
    }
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
