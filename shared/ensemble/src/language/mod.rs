//! Channels from a protein language model: its vector for each residue, narrowed by a projection
//! that is fitted on the training chains.

mod projection;
mod settings;
mod vectors;

use std::sync::OnceLock;

use base::Monitor;
use esm::Weights;
use rayon::prelude::*;

use crate::Error;

pub use projection::Projection;
pub use settings::EsmSettings;
pub use vectors::{EmbedTask, Vectors};

/// A model's way from a sequence to its channels. The weights are loaded on first use.
pub(crate) struct LanguageModel {
    settings: EsmSettings,
    pub projection: Projection,
    weights: OnceLock<Weights>,
}

impl LanguageModel {
    pub fn new(settings: EsmSettings, projection: Projection) -> Self {
        Self {
            settings,
            projection,
            weights: OnceLock::new(),
        }
    }

    pub fn weights(&self) -> Result<&Weights, Error> {
        // Loading inside `get_or_init` could deadlock, as it waits for rayon.
        if let Some(weights) = self.weights.get() {
            return Ok(weights);
        }
        let loaded = self.settings.load(&self.projection.vectors)?;
        Ok(self.weights.get_or_init(|| loaded))
    }

    pub fn channels(
        &self,
        sequences: &[&[u8]],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let weights = self.weights()?;
        let embeddings = weights.embed_all(sequences, &self.settings.layers, monitor)?;
        embeddings
            .par_iter()
            .map(|embedding| self.projection.channels(embedding))
            .collect()
    }
}
