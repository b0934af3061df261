//! Vectors from a protein language model.

mod settings;
mod vectors;

use std::sync::OnceLock;

use base::Monitor;
use esm::{Embedding, Weights};

use crate::Error;

pub use settings::EsmSettings;
pub(crate) use settings::{one, single};
pub use vectors::{EmbedTask, Vectors};

/// A model's way from a sequence to its vectors. The weights are loaded on first use.
pub(crate) struct LanguageModel {
    settings: EsmSettings,
    pub vectors: Vectors,
    weights: OnceLock<Weights>,
}

impl LanguageModel {
    pub fn new(settings: EsmSettings, vectors: Vectors) -> Self {
        Self {
            settings,
            vectors,
            weights: OnceLock::new(),
        }
    }

    pub fn weights(&self) -> Result<&Weights, Error> {
        // Loading inside `get_or_init` could deadlock, as it waits for rayon.
        if let Some(weights) = self.weights.get() {
            return Ok(weights);
        }
        let loaded = self.settings.load(&self.vectors)?;
        Ok(self.weights.get_or_init(|| loaded))
    }

    /// Weights that were rounded elsewhere, so that the checkpoint is not needed here.
    pub fn take_weights(&self, weights: Weights) {
        self.weights.get_or_init(|| weights);
    }

    pub fn embed(
        &self,
        sequences: &[&[u8]],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Embedding>, Error> {
        Ok((self.weights()?).embed_all(sequences, &self.settings.layers, monitor)?)
    }
}
