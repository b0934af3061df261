//! AVX2 with FMA.

use std::arch::x86_64::*;

use super::vector::{Routine, Vector, operations};

pub(crate) fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[target_feature(enable = "avx2,fma")]
pub(crate) unsafe fn run<R: Routine>(routine: R) -> R::Output {
    unsafe { routine.run::<__m256i, 4>() }
}

impl Vector for __m256i {
    const LANES: usize = 8;
    const NARROW_DOT: bool = true;

    operations! {
        fn load(from: *const u32) -> Self { _mm256_loadu_si256(from.cast()) }
        fn store(self, to: *mut u32) { _mm256_storeu_si256(to.cast(), self) }
        fn splat(bits: u32) -> Self { _mm256_set1_epi32(bits as i32) }
        fn add_bytes(self, other: Self) -> Self { _mm256_add_epi8(self, other) }
        fn add_shorts(self, other: Self) -> Self { _mm256_add_epi16(self, other) }
        fn add_ints(self, other: Self) -> Self { _mm256_add_epi32(self, other) }
        fn sub_ints(self, other: Self) -> Self { _mm256_sub_epi32(self, other) }
        fn min_ints(self, other: Self) -> Self { _mm256_min_epi32(self, other) }
        fn shift_to_exponent(self) -> Self { _mm256_slli_epi32::<23>(self) }
        fn ints_to_floats(self) -> Self { _mm256_castps_si256(_mm256_cvtepi32_ps(self)) }
        fn shift_left(self, bits: u32) -> Self {
            _mm256_sll_epi32(self, _mm_cvtsi32_si128(bits as i32))
        }
        fn max_floats(self, other: Self) -> Self {
            _mm256_castps_si256(_mm256_max_ps(
                _mm256_castsi256_ps(self),
                _mm256_castsi256_ps(other),
            ))
        }
        fn sub_floats(self, other: Self) -> Self {
            _mm256_castps_si256(_mm256_sub_ps(
                _mm256_castsi256_ps(self),
                _mm256_castsi256_ps(other),
            ))
        }
        fn mul_add(self, factor: Self, term: Self) -> Self {
            _mm256_castps_si256(_mm256_fmadd_ps(
                _mm256_castsi256_ps(self),
                _mm256_castsi256_ps(factor),
                _mm256_castsi256_ps(term),
            ))
        }
        fn add_dot(self, unsigned: Self, signed: Self) -> Self {
            self.add_short_dot(_mm256_maddubs_epi16(unsigned, signed), _mm256_set1_epi16(1))
        }
        fn add_short_dot(self, left: Self, right: Self) -> Self {
            self.add_ints(_mm256_madd_epi16(left, right))
        }
        fn prefetch(address: *const u8) { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        fn shuffle(bytes: [u8; 16], order: [u8; 16]) -> [u8; 16] {
            let mut shuffled = [0; 16];
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            let order = _mm_loadu_si128(order.as_ptr().cast());
            _mm_storeu_si128(shuffled.as_mut_ptr().cast(), _mm_shuffle_epi8(bytes, order));
            shuffled
        }
    }
}
