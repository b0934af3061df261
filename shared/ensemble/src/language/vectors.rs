//! Embedding a batch of sequences, as a task.

use base::{Digest, Monitor};
use bytes::Bytes;
use esm::{Embedding, Precision, Weights};
use serde::{Deserialize, Serialize};

use crate::Error;

/// Which vectors of which weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vectors {
    /// The hash of the checkpoint's file.
    pub weights: Digest,
    #[serde(default, skip_serializing_if = "is_sixteen")]
    pub precision: Precision,
    pub layers: Vec<usize>,
    /// Values for each residue, over all the layers.
    pub width: usize,
}

/// The precision of files that name none.
pub(super) fn is_sixteen(precision: &Precision) -> bool {
    *precision == Precision::Sixteen
}

/// Its result is the sequences' embeddings, end to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmbedTask {
    pub vectors: Vectors,
    pub sequences: Vec<String>,
}

impl Vectors {
    /// The key of the weights' bytes among a task's inputs.
    pub fn input(&self) -> Digest {
        let kind: &[u8] = match self.precision {
            Precision::Sixteen => b"weights",
            Precision::Eight => b"8-bit weights",
        };
        Digest::of_parts([kind, &esm::VERSION.to_le_bytes(), &self.weights.0])
    }

    /// That of the task which embeds these sequences.
    pub fn key(&self, sequences: &[impl AsRef<[u8]>]) -> Digest {
        let layers = self.layers.iter().flat_map(|&n| (n as u64).to_le_bytes());
        let (weights, layers) = (self.input(), Vec::from_iter(layers));
        let sequences = sequences.iter().map(AsRef::as_ref);
        Digest::of_parts([&weights.0[..], &layers].into_iter().chain(sequences))
    }

    /// The bytes of a sequence's embedding.
    pub fn size(&self, sequence: &str) -> usize {
        Embedding::size(sequence.len(), self.width)
    }
}

impl EmbedTask {
    /// Runs on the current rayon pool.
    pub fn run(&self, weights: Bytes, monitor: &dyn Monitor) -> Result<Vec<u8>, Error> {
        let sequences = Vec::from_iter(self.sequences.iter().map(String::as_bytes));
        let weights = Weights::from_bytes(weights)?;
        let embeddings = weights.embed_all(&sequences, &self.vectors.layers, monitor)?;
        Ok(Vec::from_iter(embeddings.into_iter().map(Embedding::into_bytes)).concat())
    }

    pub fn check(&self, mut result: &[u8]) -> Result<(), Error> {
        for sequence in &self.sequences {
            let own = result
                .split_off(..self.vectors.size(sequence))
                .unwrap_or_default();
            Embedding::from_bytes(
                Bytes::copy_from_slice(own),
                sequence.len(),
                self.vectors.width,
            )?;
        }
        (result.is_empty().then_some(())).ok_or(Error::Task("it is too long".into()))
    }
}
