//! NEON with the dot product extension.

use std::arch::aarch64::*;

use super::vector::{Routine, Vector, operations};

pub(crate) fn is_available() -> bool {
    std::arch::is_aarch64_feature_detected!("dotprod")
}

#[target_feature(enable = "neon,dotprod")]
pub(crate) unsafe fn run<R: Routine>(routine: R) -> R::Output {
    unsafe { routine.run::<int32x4_t, 8>() }
}

/// Stable Rust has no intrinsic for `sdot`.
#[inline]
#[target_feature(enable = "neon,dotprod")]
unsafe fn sdot(mut sums: int32x4_t, left: int32x4_t, right: int32x4_t) -> int32x4_t {
    unsafe {
        std::arch::asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums,
            in(vreg) left,
            in(vreg) right,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Vector for int32x4_t {
    const LANES: usize = 4;
    const SIGNED_DOT: bool = true;

    operations! {
        fn load(from: *const u32) -> Self { vld1q_s32(from.cast()) }
        fn store(self, to: *mut u32) { vst1q_s32(to.cast(), self) }
        fn splat(bits: u32) -> Self { vdupq_n_s32(bits as i32) }
        fn add_bytes(self, other: Self) -> Self {
            vreinterpretq_s32_s8(vaddq_s8(
                vreinterpretq_s8_s32(self),
                vreinterpretq_s8_s32(other),
            ))
        }
        fn add_shorts(self, other: Self) -> Self {
            vreinterpretq_s32_s16(vaddq_s16(
                vreinterpretq_s16_s32(self),
                vreinterpretq_s16_s32(other),
            ))
        }
        fn add_ints(self, other: Self) -> Self { vaddq_s32(self, other) }
        fn sub_ints(self, other: Self) -> Self { vsubq_s32(self, other) }
        fn min_ints(self, other: Self) -> Self { vminq_s32(self, other) }
        fn shift_to_exponent(self) -> Self { vshlq_n_s32::<23>(self) }
        fn ints_to_floats(self) -> Self { vreinterpretq_s32_f32(vcvtq_f32_s32(self)) }
        fn shift_left(self, bits: u32) -> Self { vshlq_s32(self, vdupq_n_s32(bits as i32)) }
        fn max_floats(self, other: Self) -> Self {
            let greater = vcgtq_f32(vreinterpretq_f32_s32(self), vreinterpretq_f32_s32(other));
            vbslq_s32(greater, self, other)
        }
        fn sub_floats(self, other: Self) -> Self {
            vreinterpretq_s32_f32(vsubq_f32(
                vreinterpretq_f32_s32(self),
                vreinterpretq_f32_s32(other),
            ))
        }
        fn mul_add(self, factor: Self, term: Self) -> Self {
            vreinterpretq_s32_f32(vfmaq_f32(
                vreinterpretq_f32_s32(term),
                vreinterpretq_f32_s32(self),
                vreinterpretq_f32_s32(factor),
            ))
        }
        fn add_dot(self, unsigned: Self, signed: Self) -> Self { sdot(self, unsigned, signed) }
        fn add_short_dot(self, left: Self, right: Self) -> Self {
            let low = vmlal_s16(self, vmovn_s32(left), vmovn_s32(right));
            vmlal_s16(low, vshrn_n_s32::<16>(left), vshrn_n_s32::<16>(right))
        }
        fn shuffle(bytes: [u8; 16], order: [u8; 16]) -> [u8; 16] {
            let mut shuffled = [0; 16];
            let picked = vqtbl1q_u8(vld1q_u8(bytes.as_ptr()), vld1q_u8(order.as_ptr()));
            vst1q_u8(shuffled.as_mut_ptr(), picked);
            shuffled
        }
    }
}
