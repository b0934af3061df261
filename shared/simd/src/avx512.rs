//! AVX-512 with VNNI.

use std::arch::x86_64::*;

use super::vector::{Routine, Vector, operations};

pub(crate) fn is_available() -> bool {
    is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vnni")
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
pub(crate) unsafe fn run<R: Routine>(routine: R) -> R::Output {
    unsafe { routine.run::<__m512i, 8>() }
}

/// AMD cores have vector adders that idle beside the multipliers. Intel's share two ports.
pub(crate) fn has_spare_adders() -> bool {
    __cpuid(0).ebx.to_le_bytes() == *b"Auth"
}

/// The compiler splits the intrinsic into a multiplication and an addition, a quarter slower.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
unsafe fn vpdpwssd(mut sums: __m512i, left: __m512i, right: __m512i) -> __m512i {
    unsafe {
        std::arch::asm!(
            "vpdpwssd {0}, {1}, {2}",
            inout(zmm_reg) sums,
            in(zmm_reg) left,
            in(zmm_reg) right,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Vector for __m512i {
    const LANES: usize = 16;

    operations! {
        fn load(from: *const u32) -> Self { _mm512_loadu_si512(from.cast()) }
        fn store(self, to: *mut u32) { _mm512_storeu_si512(to.cast(), self) }
        fn splat(bits: u32) -> Self { _mm512_set1_epi32(bits as i32) }
        fn add_bytes(self, other: Self) -> Self { _mm512_add_epi8(self, other) }
        fn add_shorts(self, other: Self) -> Self { _mm512_add_epi16(self, other) }
        fn add_ints(self, other: Self) -> Self { _mm512_add_epi32(self, other) }
        fn sub_ints(self, other: Self) -> Self { _mm512_sub_epi32(self, other) }
        fn min_ints(self, other: Self) -> Self { _mm512_min_epi32(self, other) }
        fn shift_to_exponent(self) -> Self { _mm512_slli_epi32::<23>(self) }
        fn ints_to_floats(self) -> Self { _mm512_castps_si512(_mm512_cvtepi32_ps(self)) }
        fn shift_left(self, bits: u32) -> Self {
            _mm512_sll_epi32(self, _mm_cvtsi32_si128(bits as i32))
        }
        fn max_floats(self, other: Self) -> Self {
            _mm512_castps_si512(_mm512_max_ps(
                _mm512_castsi512_ps(self),
                _mm512_castsi512_ps(other),
            ))
        }
        fn sub_floats(self, other: Self) -> Self {
            _mm512_castps_si512(_mm512_sub_ps(
                _mm512_castsi512_ps(self),
                _mm512_castsi512_ps(other),
            ))
        }
        fn mul_add(self, factor: Self, term: Self) -> Self {
            _mm512_castps_si512(_mm512_fmadd_ps(
                _mm512_castsi512_ps(self),
                _mm512_castsi512_ps(factor),
                _mm512_castsi512_ps(term),
            ))
        }
        fn add_dot(self, unsigned: Self, signed: Self) -> Self {
            _mm512_dpbusd_epi32(self, unsigned, signed)
        }
        fn add_short_dot(self, left: Self, right: Self) -> Self { vpdpwssd(self, left, right) }
        fn prefetch(address: *const u8) { __m256i::prefetch(address) }
        fn shuffle(bytes: [u8; 16], order: [u8; 16]) -> [u8; 16] { __m256i::shuffle(bytes, order) }
    }
}
