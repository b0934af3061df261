//! The innermost loop of the integer products: two vectors of samples meet a few columns.

use super::pair::read;
use super::{GROUP, LANES};
use crate::vector::Vector;

/// The steps that are worth unrolling.
pub(super) const MANY: usize = 16;

/// How a product's operands lie in memory, in words.
pub(super) trait Operands {
    /// Whether a word holds bytes, and not shorts.
    const BYTES: bool;
    /// From one step's word of a column to the next step's, and to the next column's.
    const STEP: usize;
    const COLUMN: usize;
}

/// A group of a linear layer's weights.
pub(super) struct Group<const BYTES: bool>;

impl<const BYTES: bool> Operands for Group<BYTES> {
    const BYTES: bool = BYTES;
    const STEP: usize = GROUP;
    const COLUMN: usize = 1;
}

/// Adds `STEPS` products to each sum. The samples start at `x`, with a tile's line for each step,
/// and the columns at `z`. Under [`Vector::NARROW_DOT`], the sums of bytes are pairs of shorts.
#[inline(always)]
pub(super) unsafe fn add<V: Vector, O: Operands, const STEPS: usize, const COLUMNS: usize>(
    sums: &mut [[V; 2]; COLUMNS],
    x: *const u32,
    z: *const u32,
) {
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if V::NARROW_DOT {
            assert_eq!((V::LANES, COLUMNS), (8, 4));
            return add_avx2::<O, STEPS>(&mut *std::ptr::from_mut(sums).cast(), x, z);
        }
        for step in 0..STEPS {
            let x = read::<V>(x.add(step * LANES));
            for (column, halves) in sums.iter_mut().enumerate() {
                let z = V::splat(*z.add(step * O::STEP + column * O::COLUMN));
                for (sum, x) in halves.iter_mut().zip(x) {
                    *sum = match O::BYTES {
                        true => sum.add_dot(x, z),
                        false => sum.add_short_dot(x, z),
                    };
                }
            }
        }
    }
}

/// As [`add`], for any number of steps.
#[inline(always)]
pub(super) unsafe fn add_steps<V: Vector, O: Operands, const COLUMNS: usize>(
    sums: &mut [[V; 2]; COLUMNS],
    x: *const u32,
    z: *const u32,
    steps: usize,
) {
    let mut at = 0;
    unsafe {
        while at + MANY <= steps {
            add::<V, O, MANY, COLUMNS>(sums, x.add(at * LANES), z.add(at * O::STEP));
            at += MANY;
        }
        for at in at..steps {
            add::<V, O, 1, COLUMNS>(sums, x.add(at * LANES), z.add(at * O::STEP));
        }
    }
}

/// Asks for the cache lines of some words, which may be anywhere.
#[inline(always)]
pub(super) unsafe fn prefetch<V: Vector>(first: *const u32, words: usize) {
    for line in 0..words.div_ceil(16) {
        unsafe { V::prefetch(first.wrapping_add(16 * line).cast()) };
    }
}

/// Each column's products are added one column late, when they are ready. The compiler puts each
/// addition right after its multiplication, which is slower.
#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn add_avx2<O: Operands, const STEPS: usize>(
    [[a0, a1], [b0, b1], [c0, c1], [d0, d1]]: &mut [[std::arch::x86_64::__m256i; 2]; 4],
    x: *const u32,
    z: *const u32,
) {
    macro_rules! multiply {
        ($multiply:literal, $column:literal, $to:literal) => {
            concat!(
                "vpbroadcastd {",
                $to,
                "1}, [{z} + .Lstep * {step} + ",
                $column,
                " * {column}]\n",
                $multiply,
                " {",
                $to,
                "0}, {x0}, {",
                $to,
                "1}\n",
                $multiply,
                " {",
                $to,
                "1}, {x1}, {",
                $to,
                "1}",
            )
        };
    }
    macro_rules! add {
        ($add:literal, $sum:literal, $term:literal) => {
            concat!(
                $add, " {", $sum, "0}, {", $sum, "0}, {", $term, "0}\n", $add, " {", $sum, "1}, {",
                $sum, "1}, {", $term, "1}",
            )
        };
    }
    macro_rules! steps {
        ($multiply:literal, $add:literal) => {
            std::arch::asm!(
                ".set .Lstep, 0",
                ".rept {steps}",
                "vmovdqu {x0}, [{x} + .Lstep * {line}]",
                "vmovdqu {x1}, [{x} + .Lstep * {line} + 32]",
                multiply!($multiply, 0, "p"),
                ".if .Lstep", add!($add, "d", "q"), ".endif",
                multiply!($multiply, 1, "q"), add!($add, "a", "p"),
                multiply!($multiply, 2, "p"), add!($add, "b", "q"),
                multiply!($multiply, 3, "q"), add!($add, "c", "p"),
                ".set .Lstep, .Lstep + 1",
                ".endr",
                add!($add, "d", "q"),
                steps = const STEPS, line = const 4 * LANES,
                step = const 4 * O::STEP, column = const 4 * O::COLUMN,
                x = in(reg) x, z = in(reg) z,
                a0 = inout(ymm_reg) *a0, a1 = inout(ymm_reg) *a1,
                b0 = inout(ymm_reg) *b0, b1 = inout(ymm_reg) *b1,
                c0 = inout(ymm_reg) *c0, c1 = inout(ymm_reg) *c1,
                d0 = inout(ymm_reg) *d0, d1 = inout(ymm_reg) *d1,
                x0 = out(ymm_reg) _, x1 = out(ymm_reg) _,
                p0 = out(ymm_reg) _, p1 = out(ymm_reg) _,
                q0 = out(ymm_reg) _, q1 = out(ymm_reg) _,
                options(pure, readonly, nostack, preserves_flags),
            )
        };
    }
    unsafe {
        match O::BYTES {
            true => steps!("vpmaddubsw", "vpaddw"),
            false => steps!("vpmaddwd", "vpaddd"),
        }
    }
}
