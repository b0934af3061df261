//! AVX2 with FMA.

use std::arch::x86_64::*;

use super::vector::{Routine, Vector};

pub(crate) fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

#[target_feature(enable = "avx2,fma")]
pub(crate) unsafe fn run<R: Routine>(routine: R) -> R::Output {
    unsafe { routine.run::<__m256i, 4>() }
}

/// Adds the two 16-bit halves of each lane.
#[inline(always)]
unsafe fn widen(halves: __m256i) -> __m256i {
    unsafe { _mm256_madd_epi16(halves, _mm256_set1_epi16(1)) }
}

impl Vector for __m256i {
    const LANES: usize = 8;
    const NARROW_DOT: bool = true;

    #[inline(always)]
    unsafe fn load(from: *const u32) -> Self {
        unsafe { _mm256_loadu_si256(from.cast()) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u32) {
        unsafe { _mm256_storeu_si256(to.cast(), self) }
    }

    #[inline(always)]
    unsafe fn splat(bits: u32) -> Self {
        unsafe { _mm256_set1_epi32(bits as i32) }
    }

    #[inline(always)]
    unsafe fn add_bytes(self, other: Self) -> Self {
        unsafe { _mm256_add_epi8(self, other) }
    }

    #[inline(always)]
    unsafe fn add_shorts(self, other: Self) -> Self {
        unsafe { _mm256_add_epi16(self, other) }
    }

    #[inline(always)]
    unsafe fn add_ints(self, other: Self) -> Self {
        unsafe { _mm256_add_epi32(self, other) }
    }

    #[inline(always)]
    unsafe fn sub_ints(self, other: Self) -> Self {
        unsafe { _mm256_sub_epi32(self, other) }
    }

    #[inline(always)]
    unsafe fn min_ints(self, other: Self) -> Self {
        unsafe { _mm256_min_epi32(self, other) }
    }

    #[inline(always)]
    unsafe fn shift_to_exponent(self) -> Self {
        unsafe { _mm256_slli_epi32::<23>(self) }
    }

    #[inline(always)]
    unsafe fn ints_to_floats(self) -> Self {
        unsafe { _mm256_castps_si256(_mm256_cvtepi32_ps(self)) }
    }

    #[inline(always)]
    unsafe fn shift_left(self, bits: u32) -> Self {
        unsafe { _mm256_sll_epi32(self, _mm_cvtsi32_si128(bits as i32)) }
    }

    #[inline(always)]
    unsafe fn max_floats(self, other: Self) -> Self {
        unsafe {
            _mm256_castps_si256(_mm256_max_ps(
                _mm256_castsi256_ps(self),
                _mm256_castsi256_ps(other),
            ))
        }
    }

    #[inline(always)]
    unsafe fn sub_floats(self, other: Self) -> Self {
        unsafe {
            _mm256_castps_si256(_mm256_sub_ps(
                _mm256_castsi256_ps(self),
                _mm256_castsi256_ps(other),
            ))
        }
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self {
        unsafe {
            _mm256_castps_si256(_mm256_fmadd_ps(
                _mm256_castsi256_ps(self),
                _mm256_castsi256_ps(factor),
                _mm256_castsi256_ps(term),
            ))
        }
    }

    #[inline(always)]
    unsafe fn add_dot(self, unsigned: Self, signed: Self) -> Self {
        unsafe { self.add_ints(widen(_mm256_maddubs_epi16(unsigned, signed))) }
    }

    #[inline(always)]
    unsafe fn add_two_dots(self, unsigned: [Self; 2], signed: [Self; 2]) -> Self {
        // Four products of at most 127 * 64 fit 16 bits, which saves one widening in two.
        unsafe {
            let first = _mm256_maddubs_epi16(unsigned[0], signed[0]);
            let second = _mm256_maddubs_epi16(unsigned[1], signed[1]);
            self.add_ints(widen(_mm256_add_epi16(first, second)))
        }
    }

    #[inline(always)]
    unsafe fn add_narrow_dot(self, unsigned: Self, signed: Self) -> Self {
        unsafe { self.add_shorts(_mm256_maddubs_epi16(unsigned, signed)) }
    }

    #[inline(always)]
    unsafe fn add_short_dot(self, left: Self, right: Self) -> Self {
        unsafe { self.add_ints(_mm256_madd_epi16(left, right)) }
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u8) {
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    unsafe fn shuffle(bytes: [u8; 16], order: [u8; 16]) -> [u8; 16] {
        unsafe {
            let mut shuffled = [0; 16];
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            let order = _mm_loadu_si128(order.as_ptr().cast());
            _mm_storeu_si128(shuffled.as_mut_ptr().cast(), _mm_shuffle_epi8(bytes, order));
            shuffled
        }
    }
}
