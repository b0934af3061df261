//! What a corpus's hash covers of a chain, beside its id, sequence and labels.

use std::sync::Arc;

use anyhow::Result;
use base::Digest;
use bytes::Bytes;
use ensemble::{Channels, CorpusSummary, Given, Levels, Recipe, Summariser};
use protein::{Chain, Embeddings};

/// A chain's PSSM channels, the hash of the vectors that come with it, or nothing.
pub(crate) struct Values {
    pub levels: Option<Levels>,
    pub given: Option<Given>,
    /// That of the first chain's vectors.
    pub width: Option<usize>,
}

impl Values {
    pub fn new(channels: &Channels, embeddings: Option<Arc<dyn Embeddings>>) -> Result<Self> {
        Ok(Self {
            levels: match channels {
                Channels::Pssm { score_scale } => Some(Levels::new(*score_scale)),
                _ => None,
            },
            given: Given::new(channels, embeddings)?,
            width: None,
        })
    }

    /// Fails if the chain cannot be trained on.
    pub fn read(&mut self, chain: &Chain) -> protein::Result<Bytes> {
        chain.require_labels()?;
        Ok(match (&self.levels, &self.given) {
            (Some(levels), _) => levels.channels(chain)?.into(),
            (_, Some(given)) => {
                let embedding = given.read(chain, self.width)?;
                self.width = Some(embedding.width());
                name_of(&embedding.into_bytes()).into()
            }
            _ => Bytes::new(),
        })
    }
}

pub(crate) fn name_of(embedding: &[u8]) -> String {
    Digest::of(embedding).to_string()
}

/// Finds what a model trained by a recipe would record of its corpus. It needs no language model.
pub struct CorpusHasher {
    recipe: Recipe,
    values: Values,
    summariser: Summariser,
}

impl CorpusHasher {
    pub fn new(recipe: Recipe, embeddings: Option<Arc<dyn Embeddings>>) -> Result<Self> {
        Ok(Self {
            values: Values::new(&recipe.channels, embeddings)?,
            summariser: Summariser::default(),
            recipe,
        })
    }

    /// Takes each chain once.
    pub fn add(&mut self, chain: &Chain) -> protein::Result<()> {
        self.summariser
            .add(&self.recipe, chain, &self.values.read(chain)?);
        Ok(())
    }

    pub fn finish(self) -> CorpusSummary {
        self.summariser.finish()
    }
}
