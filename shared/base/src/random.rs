//! Seeded draws that stay the same on every platform and in every release.

use rand::{Rng, SeedableRng, rngs::ChaCha20Rng};

use crate::Digest;

/// A ChaCha20 stream. Only its raw words are used, because `rand` reserves the right to change
/// how its ranges and shuffles consume them.
pub struct Random(ChaCha20Rng);

impl Random {
    /// Each `purpose` gets a stream of its own from one seed.
    pub fn new(seed: u64, purpose: &[u8]) -> Self {
        let key = Digest::of_parts([&seed.to_le_bytes(), purpose]);
        Self(ChaCha20Rng::from_seed(key.0))
    }

    /// Uniform in `0..bound`, with a bias under `bound / 2^64`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Uniform from -1 to 1.
    pub fn signed(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 23) as f32 - 1.0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
