//! Dot-product instructions and nothing else: the yardstick for the fused loop.

use std::hint::black_box;

use super::Isa;
use super::vector::{Routine, Vector};

struct DotProducts(usize);

impl Routine for DotProducts {
    type Output = usize;

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) -> usize {
        unsafe {
            let factor = V::splat(black_box(0x0102_0304));
            let mut sums = black_box([[factor; 2]; COLUMNS]);
            for _ in 0..self.0 {
                for sum in sums.as_flattened_mut() {
                    *sum = sum.add_dot(factor, *sum);
                }
            }
            black_box(sums);
        }
        self.0 * 2 * COLUMNS * V::LANES * 4
    }
}

impl Isa {
    /// Multiplies bytes in registers for some rounds, and returns the number of products.
    pub fn multiply_bytes(self, rounds: usize) -> usize {
        #[cfg(target_arch = "x86_64")]
        if self.sums_in_shorts() {
            // SAFETY: that is AVX2, and an `Isa` exists only if it was detected.
            return unsafe { super::short_sums::multiply_bytes(rounds) };
        }
        self.run(DotProducts(rounds))
    }
}
