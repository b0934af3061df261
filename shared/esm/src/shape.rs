//! A model's sizes.

use serde::{Deserialize, Serialize};
use simd::dense::GROUP;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    #[serde(rename = "num_hidden_layers")]
    pub layers: usize,
    /// Values for each residue, in each layer.
    #[serde(rename = "hidden_size")]
    pub width: usize,
    #[serde(rename = "num_attention_heads")]
    pub heads: usize,
    /// The width inside a feed-forward block.
    #[serde(rename = "intermediate_size")]
    pub inner: usize,
}

impl Shape {
    /// The limits are several times those of the largest ESM-2.
    pub(crate) fn is_supported(self) -> bool {
        let sizes = [self.width, self.heads, self.inner];
        (1..=256).contains(&self.layers)
            && sizes.iter().all(|size| (1..=1 << 16).contains(size))
            && self.width.is_multiple_of(self.heads * GROUP)
            && self.inner.is_multiple_of(GROUP)
    }

    pub(crate) fn head_width(self) -> usize {
        self.width / self.heads
    }

    /// How many layers must run to give these, which must rise.
    pub fn depth(self, layers: &[usize]) -> Result<usize, Error> {
        let rise = layers.first() != Some(&0) && layers.is_sorted_by(|a, b| a < b);
        let depth = layers.last().filter(|&&last| rise && last <= self.layers);
        depth.copied().ok_or_else(|| Error::Layers {
            asked: layers.into(),
            layers: self.layers,
        })
    }
}
