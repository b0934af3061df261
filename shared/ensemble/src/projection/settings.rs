//! What a projection is like, and what it reads.

use mlp::Shape;
use mlp::projection::{Bits, Layout};
use serde::{Deserialize, Serialize};

use crate::language::{Vectors, one, single};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectionSettings {
    /// Channels of each network, and how many of those are fitted, each from a start of its own.
    pub count: usize,
    #[serde(default = "one")]
    pub networks: usize,
    /// Hidden units, and the share of those and of the inputs that fitting leaves out.
    pub hidden: usize,
    pub dropout: f64,
    pub epochs: usize,
    /// For each convolution, how far apart the three residues are that it reads.
    #[serde(default)]
    pub dilations: Vec<usize>,
    /// Of a stored weight: 8, 16 or 32.
    #[serde(default = "single")]
    pub weight_bits: u8,
    #[serde(default, skip_serializing_if = "Optimizer::is_adam")]
    pub optimizer: Optimizer,
}

/// What moves a network's weights while it is fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimizer {
    #[default]
    Adam,
    Muon,
}

impl Optimizer {
    pub(crate) fn is_adam(&self) -> bool {
        *self == Self::Adam
    }
}

/// Where the vectors come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Origin {
    Encoder(Vectors),
    /// With each chain: from its profile, or from the user's embeddings.
    Given {
        width: usize,
    },
}

/// On fewer residues Muon learns their quirks, and Adam is up to five points more accurate.
const FEWEST_FOR_MUON: usize = 200_000;

impl ProjectionSettings {
    /// The optimizer and the epochs that fit a corpus of this size.
    pub fn schedule(&self, residues: usize) -> (Optimizer, usize) {
        match self.optimizer {
            Optimizer::Muon if residues < FEWEST_FOR_MUON => (Optimizer::Adam, 2 * self.epochs),
            optimizer => (optimizer, self.epochs),
        }
    }

    pub fn layout(&self, origin: &Origin) -> Layout {
        Layout {
            shape: Shape {
                inputs: origin.width(),
                hidden: self.hidden,
                outputs: self.count,
            },
            dilations: self.dilations.clone(),
            bits: match self.weight_bits {
                8 => Bits::Eight,
                16 => Bits::Sixteen,
                _ => Bits::ThirtyTwo,
            },
        }
    }
}

impl Origin {
    /// Values for each residue.
    pub fn width(&self) -> usize {
        match self {
            Self::Encoder(Vectors { width, .. }) | Self::Given { width } => *width,
        }
    }

    pub fn encoder(&self) -> Option<&Vectors> {
        match self {
            Self::Encoder(vectors) => Some(vectors),
            Self::Given { .. } => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;

    #[test]
    fn a_small_corpus_gets_adam_for_longer_in_muons_place() {
        let settings = |name| Recipe::load(name).unwrap().channels.projection().unwrap();
        let (esm, profile) = (settings("esm"), settings("profile"));
        assert_eq!(esm.schedule(2_000_000), (Optimizer::Muon, esm.epochs));
        assert_eq!(esm.schedule(15_000), (Optimizer::Adam, 2 * esm.epochs));
        assert_eq!(profile.schedule(15_000), (Optimizer::Adam, profile.epochs));
    }
}
