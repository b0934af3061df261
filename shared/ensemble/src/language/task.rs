//! Embedding one sequence, as a task.

use bytes::Bytes;
use esm::{Embedding, Weights};
use serde::{Deserialize, Serialize};

use crate::{Digest, Error};

/// Which vectors of which weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vectors {
    /// The hash of the checkpoint's file.
    pub weights: Digest,
    pub layers: Vec<usize>,
    /// Values for each residue, over all the layers.
    pub width: usize,
}

/// A task for each sequence, so that any later corpus, split or recipe can reuse the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmbedTask {
    pub vectors: Vectors,
    pub sequence: String,
}

impl Vectors {
    /// The key of the weights' bytes among a task's inputs.
    pub fn input(&self) -> Digest {
        Digest::of_parts([
            b"weights".as_slice(),
            &esm::VERSION.to_le_bytes(),
            &self.weights.0,
        ])
    }

    pub fn task(&self, sequence: &str) -> EmbedTask {
        EmbedTask {
            vectors: self.clone(),
            sequence: sequence.into(),
        }
    }
}

impl EmbedTask {
    pub fn key(&self) -> Digest {
        let layers = self.vectors.layers.iter();
        let layers: Vec<u8> = layers.flat_map(|&n| (n as u64).to_le_bytes()).collect();
        Digest::of_parts([
            &self.vectors.input().0[..],
            &layers,
            self.sequence.as_bytes(),
        ])
    }

    /// Runs on the current rayon pool.
    pub fn run(&self, weights: Bytes, monitor: &dyn base::Monitor) -> Result<Bytes, Error> {
        let (sequence, layers) = (self.sequence.as_bytes(), &self.vectors.layers);
        let embedding = Weights::from_bytes(weights)?.embed(sequence, layers, monitor)?;
        Ok(embedding.into_bytes())
    }

    /// Checks a result's size, and that its values are finite.
    pub fn check(&self, result: Bytes) -> Result<Embedding, Error> {
        Ok(Embedding::from_bytes(
            result,
            self.sequence.len(),
            self.vectors.width,
        )?)
    }
}
