//! Floats as 16-bit integers whose dot products cannot overflow.
//!
//! Each row is scaled to a length whose square fits 31 bits, which bounds the product of any two
//! rows. Sums may wrap on the way and still end exact. A row of 1,000 like values keeps about 12
//! bits of each, where bfloat16 keeps 8.

use super::{LANES, Lanes, ROUNDER, Rounded};
use crate::Isa;
use crate::layout::Line;

/// Rounding adds at most half the root of the row's width, and 46,340 is the root of 2^31.
const LONGEST: f32 = 46_000.0;
pub(super) const MAX_WIDTH: usize = 1 << 18;
/// Two of these add without overflow, as Winograd's pairing needs.
const LARGEST: f32 = 16_383.0;

impl Rounded {
    /// Takes an even number of features.
    pub(super) fn set_shorts(&mut self, isa: Isa, tile: &[Lanes]) {
        assert!(tile.len().is_multiple_of(2) && tile.len() <= MAX_WIDTH);
        self.words.resize(tile.len() / 2, Line([0; LANES]));
        isa.vectorise(
            #[inline(always)]
            || {
                let (mut squares, mut peak) = (Lanes::default(), Lanes::default());
                for x in tile {
                    squares = Lanes::from_fn(|i| x[i].mul_add(x[i], squares[i]));
                    peak = Lanes::from_fn(|i| larger(peak[i], x[i].abs()));
                }
                self.units = Lanes::from_fn(|i| unit(squares[i], peak[i]));
                let scales = Lanes::from_fn(|i| 1.0 / self.units[i]);
                for (line, [low, high]) in self.words.iter_mut().zip(tile.as_chunks().0) {
                    let mut words = [0; LANES];
                    for (i, slot) in words.iter_mut().enumerate() {
                        *slot = word(low[i], high[i], scales[i]);
                    }
                    line.0 = words;
                }
                let mut own = [0; LANES];
                for [a, b, _] in self.words.as_chunks().0 {
                    for (i, sum) in own.iter_mut().enumerate() {
                        *sum = add_dot(*sum, a.0[i], b.0[i]);
                    }
                }
                self.own = own;
            },
        );
    }
}

/// One instruction, where `f32::max` takes three for the sake of NaN.
#[inline(always)]
pub(super) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(super) fn unit(squares: f32, peak: f32) -> f32 {
    larger(larger(squares.sqrt() / LONGEST, peak / LARGEST), 1e-18)
}

#[inline(always)]
pub(super) fn word(low: f32, high: f32, scale: f32) -> u32 {
    low.mul_add(scale, ROUNDER).to_bits() & 0xFFFF | high.mul_add(scale, ROUNDER).to_bits() << 16
}

#[inline(always)]
pub(super) fn add_dot(sum: u32, a: u32, b: u32) -> u32 {
    let low = i32::from(a as i16) * i32::from(b as i16);
    let high = (a as i32 >> 16) * (b as i32 >> 16);
    sum.wrapping_add_signed(low.wrapping_add(high))
}
