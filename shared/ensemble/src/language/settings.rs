//! A recipe's language model, and finding its weights.

use base::Digest;
use esm::{Checkpoint, Precision, Weights};
use serde::{Deserialize, Serialize};

use super::vectors::{Vectors, is_sixteen};
use crate::Error;
use crate::projection::Optimizer;

/// A recipe's `[channels]`, when their source is `esm`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EsmSettings {
    /// Its name on the Hugging Face hub.
    pub model: String,
    /// A commit of it. Without one, training takes the latest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Bits of the integers in its linear layers.
    #[serde(default, skip_serializing_if = "is_sixteen")]
    pub precision: Precision,
    /// The layers whose outputs are read, rising from 1.
    pub layers: Vec<usize>,
    /// These and the rest are the projection's.
    pub count: usize,
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub networks: usize,
    pub hidden: usize,
    pub dropout: f64,
    pub epochs: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dilations: Vec<usize>,
    #[serde(default = "single", skip_serializing_if = "is_single")]
    pub weight_bits: u8,
    #[serde(default, skip_serializing_if = "Optimizer::is_adam")]
    pub optimizer: Optimizer,
}

pub(crate) fn one() -> usize {
    1
}

fn is_one(count: &usize) -> bool {
    *count == one()
}

/// The bits of files that name none.
pub(crate) fn single() -> u8 {
    32
}

fn is_single(bits: &u8) -> bool {
    *bits == single()
}

impl EsmSettings {
    /// Downloads the model if need be.
    pub fn find(&self) -> Result<(esm::Shape, Vectors), Error> {
        let (checkpoint, _) = Checkpoint::verified(&self.model, self.revision.as_deref())?;
        checkpoint.shape().depth(&self.layers)?;
        let vectors = Vectors {
            weights: Digest(checkpoint.hash()),
            precision: self.precision,
            layers: self.layers.clone(),
            width: self.layers.len() * checkpoint.shape().width,
        };
        Ok((checkpoint.shape(), vectors))
    }

    /// Refuses any weights but the pinned ones.
    pub fn load(&self, pinned: &Vectors) -> Result<Weights, Error> {
        Checkpoint::read(&self.model, self.revision.as_deref(), |checkpoint| {
            let found = Digest(checkpoint.hash());
            if found != pinned.weights
                || self.layers.len() * checkpoint.shape().width != pinned.width
            {
                let cause = format!(
                    "these are not the weights of {} that training used: the file's hash is {found}, \
                 not {}; set PSRSM_WEIGHTS to a folder with the right ones",
                    self.model, pinned.weights
                );
                return Err(Error::model(checkpoint.path(), cause));
            }
            Ok(checkpoint.weights(pinned.precision)?)
        })
    }
}
