//! Channels from a protein language model: its vector for each residue, narrowed by a projection
//! that is fitted on the training chains.

mod fit;
mod task;

use std::sync::OnceLock;

use base::Monitor;
use bytes::Bytes;
use esm::{Checkpoint, Embedding, Weights};
use mlp::Funnel;
use serde::{Deserialize, Serialize};
use svm::Isa;

use crate::{Digest, Error};

pub(crate) use fit::fit;
pub use task::{EmbedTask, Vectors};

/// A recipe's `[channels]`, when their source is `esm`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EsmSettings {
    /// Its name on the Hugging Face hub.
    pub model: String,
    /// The layers whose outputs are read, rising from 1.
    pub layers: Vec<usize>,
    /// Channels.
    pub count: usize,
    /// The projection's hidden units, and the share of those and of its inputs that fitting leaves out.
    pub hidden: usize,
    pub dropout: f64,
    pub epochs: usize,
}

/// Finds the stored result of an [`EmbedTask`] by its key.
pub type Stored<'a> = &'a (dyn Fn(Digest) -> Result<Bytes, String> + Sync);

/// From a language model's vectors to channels.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub(crate) vectors: Vectors,
    pub(crate) funnel: Funnel,
}

impl EsmSettings {
    /// Downloads the model if need be.
    pub fn find(&self) -> Result<(Checkpoint, Vectors), Error> {
        let checkpoint = Checkpoint::find(&self.model)?;
        checkpoint.shape().depth(&self.layers)?;
        let vectors = Vectors {
            weights: Digest(checkpoint.hash()),
            layers: self.layers.clone(),
            width: self.layers.len() * checkpoint.shape().width,
        };
        Ok((checkpoint, vectors))
    }

    /// Refuses any weights but the pinned ones.
    pub fn load(&self, pinned: &Vectors) -> Result<Weights, Error> {
        let checkpoint = Checkpoint::find(&self.model)?;
        let (found, weights) = rayon::join(|| Digest(checkpoint.hash()), || checkpoint.load());
        if found != pinned.weights || self.layers.len() * checkpoint.shape().width != pinned.width {
            let cause = format!(
                "these are not the weights of {} that training used: the file's hash is {found}, \
                 not {}; set PSRSM_WEIGHTS to a folder with the right ones",
                self.model, pinned.weights
            );
            return Err(Error::model(checkpoint.path(), cause));
        }
        Ok(weights?)
    }
}

impl Vectors {
    fn read(&self, sequence: &str, stored: Stored) -> Result<Embedding, Error> {
        let task = self.task(sequence);
        task.check(stored(task.key()).map_err(Error::Task)?)
    }
}

impl Projection {
    /// Each layer's biases and then its weights, input by input, as little-endian `f32`.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.funnel.weights().flat_map(f32::to_le_bytes).collect()
    }

    /// `None` unless the bytes are what these settings would write.
    pub(crate) fn from_bytes(
        settings: &EsmSettings,
        vectors: &Vectors,
        bytes: &[u8],
    ) -> Option<Self> {
        let weights = Vec::from_iter(bytes.as_chunks().0.iter().map(|&w| f32::from_le_bytes(w)));
        Some(Self {
            funnel: Funnel::from_weights(
                [vectors.width, settings.hidden, settings.count],
                &weights,
            )?,
            vectors: vectors.clone(),
        })
    }

    /// The channels of a sequence whose embedding is stored: length x channels.
    pub fn channels(&self, sequence: &str, stored: Stored) -> Result<Vec<u8>, Error> {
        self.apply(&self.vectors.read(sequence, stored)?)
    }

    fn apply(&self, embedding: &Embedding) -> Result<Vec<u8>, Error> {
        let isa = Isa::current()?;
        let values = (embedding.stretches()).flat_map(|vectors| self.funnel.apply(isa, &vectors));
        Ok(values.map(|x| x.round().clamp(0.0, 127.0) as u8).collect())
    }
}

/// A model's way from a sequence to its channels. The weights are loaded on first use.
pub(crate) struct LanguageModel {
    settings: EsmSettings,
    projection: Projection,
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

    pub fn channels(&self, sequence: &str, monitor: &dyn Monitor) -> Result<Vec<u8>, Error> {
        let layers = &self.settings.layers;
        (self.projection).apply(
            &self
                .weights()?
                .embed(sequence.as_bytes(), layers, monitor)?,
        )
    }
}
