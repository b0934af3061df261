//! What a model costs to run.

use simd::dense::LANES;

use crate::encoder::pass_tokens;
use crate::pass::TILES_TOGETHER;
use crate::windows::windows;
use crate::{Precision, Shape, weights};

/// A model's shape at a precision.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    shape: Shape,
    precision: Precision,
}

impl Shape {
    pub fn at(self, precision: Precision) -> Cost {
        Cost {
            shape: self,
            precision,
        }
    }
}

impl Cost {
    /// What a chain adds to a batch as far as layer `depth`, in the unit of `svm::work_per_second`.
    pub fn work(self, residues: usize, depth: usize) -> f64 {
        let Shape { width, inner, .. } = self.shape;
        // What a multiply-add costs beside one of the solver's, in a linear layer and in attention.
        let (linear, attention) = match self.precision {
            Precision::Eight => (1.3, 3.2),
            Precision::Sixteen => (2.2, 9.0),
        };
        let linear = linear * (width * (4 * width + 2 * inner)) as f64;
        let layer = |tokens| tokens as f64 * (linear + attention * (2 * tokens * width) as f64);
        let layers = windows(residues).map(|window| layer(window.read.len() + 2));
        depth as f64 * layers.sum::<f64>()
    }

    /// Peak bytes for a batch of this many residues on a few threads, with the weights, when `kept`
    /// layers are given out. Each further thread adds a few megabytes.
    pub fn memory(self, residues: usize, kept: usize) -> u64 {
        const THREADS: usize = 4;
        let Shape { width, inner, .. } = self.shape;
        // At worst every residue is a chain, with two marks.
        let tokens = (3 * residues)
            .min(pass_tokens(THREADS))
            .next_multiple_of(LANES);
        let pass = tokens * width * (4 + 3 * self.precision.bits() as usize / 4 + 8 * kept);
        let scratch = tokens.min(THREADS * TILES_TOGETHER * LANES) * 6 * inner.max(3 * width);
        self.weight_bytes() + (pass + scratch + 3 * residues * kept * width) as u64
    }

    pub fn weight_bytes(self) -> u64 {
        (size_of::<u32>() * weights::words(self.shape, self.precision)) as u64
    }
}
