//! Seeded draws that stay the same on every platform and in every release.

use rand::rngs::{ChaCha8Rng, ChaCha20Rng};
use rand::{Rng, SeedableRng};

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

/// The stream behind `corpus split` and the bootstrap, whose published results must not move.
///
/// It draws from raw ChaCha8 words exactly what `rand` 0.10 drew for the first release.
pub struct Sampler(ChaCha8Rng);

impl Sampler {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Uniform in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        canon(bound as u128, 64, || self.0.next_u64().into()) as usize
    }

    /// Fisher-Yates from the front. One word serves as many steps as their bounds' product allows.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        let (mut draw, mut covered) = (0, 1);
        for bound in 2..=items.len() as u128 {
            if bound > covered {
                let mut product = 1;
                while product * (covered + 1) < 1 << 32 {
                    covered += 1;
                    product *= covered;
                }
                draw = canon(product, 32, || self.0.next_u32().into());
            }
            items.swap(bound as usize - 1, (draw % bound) as usize);
            draw /= bound;
        }
    }
}

/// Canon's method for a number below `bound`: a second word is drawn only if it could matter.
fn canon(bound: u128, bits: u32, mut word: impl FnMut() -> u128) -> u128 {
    let mut scaled = word() * bound;
    if scaled % (1 << bits) + bound > 1 << bits {
        scaled += (word() * bound) >> bits;
    }
    scaled >> bits
}
