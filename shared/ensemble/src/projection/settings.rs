//! What a projection is like, and what it reads.

use mlp::{Shape, projection::Layout};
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
    /// Of a stored weight: 16 or 32.
    #[serde(default = "single")]
    pub weight_bits: u8,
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

impl ProjectionSettings {
    pub fn layout(&self, origin: &Origin) -> Layout {
        Layout {
            shape: Shape {
                inputs: origin.width(),
                hidden: self.hidden,
                outputs: self.count,
            },
            dilations: self.dilations.clone(),
            is_half: self.weight_bits == 16,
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
