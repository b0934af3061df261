//! Exact distances between 7-bit samples under AVX2, which has no dot-product instruction.
//!
//! Products are summed in 16 bits, two from each word, and widening a sum costs a multiplication.
//! Rows lie in -64..64, so a sum fits while its column's bytes add up to 512 at most. That always
//! holds for two words, and in protein profiles nine times in ten for four.
//!
//! Sixteen registers cannot hold rows as well as sums, so one column meets a whole tile of rows.
//! Rows are the signed side because only that operand can come straight from memory.

use std::arch::asm;
use std::arch::x86_64::*;

use crate::layout::{Line, TILE, prefetch_next};

/// A line in registers.
type Parts = [__m256i; 4];

/// One instruction across a line. The empty `asm!` stops the compiler from mixing the stages,
/// which would leave the multipliers waiting.
macro_rules! stage {
    ($operation:ident($left:expr, $right:expr)) => {{
        let (left, right): (Parts, Parts) = ($left, $right);
        let [a, b, c, d] = [0, 1, 2, 3].map(|part| $operation(left[part], right[part]));
        asm!(
            "/* {} {} {} {} */",
            in(ymm_reg) a, in(ymm_reg) b, in(ymm_reg) c, in(ymm_reg) d,
            options(nostack, preserves_flags),
        );
        [a, b, c, d]
    }};
}

/// Writes a line of squared distances, as floats, for each of the first columns.
///
/// # Safety
///
/// Both tiles must have one layout, with short sums, and `lines` at most a tile's length.
#[inline(never)]
#[target_feature(enable = "avx2")]
pub(crate) unsafe fn fill(rows: &[Line], columns: &[Line], prefetch: bool, lines: &mut [Line]) {
    let words = rows.len() - 2;
    for (column, line) in lines.iter_mut().enumerate() {
        unsafe {
            if prefetch {
                prefetch_next::<__m256i>(rows, column, TILE);
            }
            let column = columns.as_ptr().cast::<i32>().add(column);
            let x = |word: usize| rows.as_ptr().add(word).cast::<Parts>().read();
            let z = |word: usize| [_mm256_set1_epi32(*column.add(word * TILE)); 4];
            let products = |word| stage!(_mm256_maddubs_epi16(z(word), x(word)));
            let add_shorts = |left, right| stage!(_mm256_add_epi16(left, right));
            let add_ints = |left, right| stage!(_mm256_add_epi32(left, right));
            // A distance is the samples' own terms less twice their dot product.
            let widen = |shorts| stage!(_mm256_madd_epi16(shorts, [_mm256_set1_epi16(-2); 4]));

            // Each term is added a step late, when it is ready.
            let (mut sums, mut term) = (x(words), z(words));
            let mut fits = *column.add((words + 1) * TILE) as u32;
            for word in (0..words / 4).map(|quad| 4 * quad) {
                let first = products(word);
                sums = add_ints(sums, term);
                let mut shorts = add_shorts(first, products(word + 1));
                let third = products(word + 2);
                if fits & 1 == 1 {
                    shorts = add_shorts(shorts, third);
                } else {
                    (sums, shorts) = (add_ints(sums, widen(shorts)), third);
                }
                term = widen(add_shorts(shorts, products(word + 3)));
                fits >>= 1;
            }
            for word in words / 4 * 4..words {
                sums = add_ints(sums, widen(products(word)));
            }
            let floats = add_ints(sums, term).map(|ints| _mm256_cvtepi32_ps(ints));
            *line = std::mem::transmute::<[__m256; 4], Line>(floats);
        }
    }
}

/// Only the three multiplications that any two words need. Returns the number of products.
#[target_feature(enable = "avx2")]
pub(crate) fn multiply_bytes(rounds: usize) -> usize {
    for _ in 0..rounds {
        // SAFETY: it writes one register, and says so.
        unsafe {
            asm!(
                ".rept 8",
                "vpmaddubsw {0}, {1}, {1}",
                "vpmaddubsw {0}, {1}, {1}",
                "vpmaddwd {0}, {1}, {1}",
                ".endr",
                out(ymm_reg) _,
                in(ymm_reg) _mm256_set1_epi8(3),
                options(nomem, nostack, preserves_flags),
            );
        }
    }
    rounds * 8 * 2 * size_of::<__m256i>()
}
