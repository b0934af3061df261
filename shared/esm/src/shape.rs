//! A model's sizes, and what it costs to run.

use serde::{Deserialize, Serialize};
use simd::dense::{GROUP, LANES};

use crate::Error;
use crate::windows::{WINDOW, windows};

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

    /// The cost of a chain as far as layer `depth`, in the unit of `svm::work_per_second`.
    pub fn work(self, residues: usize, depth: usize) -> f64 {
        // What a multiply-add costs beside one of the solver's, in 16 bits and in floats.
        const SHORT: f64 = 2.2;
        const FLOAT: f64 = 9.0;
        let linear = SHORT * (self.width * (4 * self.width + 2 * self.inner)) as f64;
        let layer = |tokens: usize| {
            let attention = FLOAT * (2 * tokens * self.width) as f64;
            tokens.next_multiple_of(LANES) as f64 * (linear + attention)
        };
        let layers = windows(residues).map(|window| layer(window.read.len() + 2));
        depth as f64 * layers.sum::<f64>()
    }

    /// Peak bytes for a chain, with the weights, when `kept` layers are given out.
    pub fn memory(self, residues: usize, kept: usize) -> u64 {
        let tokens = (residues.min(WINDOW) + 2).next_multiple_of(LANES);
        let activations = tokens * (4 * (5 + kept) * self.width + 6 * self.inner);
        self.weight_bytes() + (activations + 3 * residues * kept * self.width) as u64
    }

    pub fn weight_bytes(self) -> u64 {
        (2 * self.layers * self.width * (4 * self.width + 2 * self.inner + 64)) as u64
    }
}
