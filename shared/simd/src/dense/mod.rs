//! Matrix products for neural networks, with the same bits on every instruction set.
//!
//! A tile is a slice of [`Lanes`], one for each feature, that holds 32 samples side by side.
//! Vectors run across the samples, so each sample's sums are taken in one order, whatever the
//! width of the registers and whichever samples share its tile.

mod attention;
mod byte_product;
mod bytes;
mod dots;
mod floats;
mod hadamard;
mod heads;
mod linear;
mod matrix;
mod pair;
mod short_product;
mod shorts;
#[cfg(test)]
mod tests;

pub use attention::attend;
pub use floats::{Strided, add_products, exponentiate};
pub use heads::Heads;
pub use linear::Linear;
pub use matrix::product;

use crate::layout::Line;

/// Samples in a tile.
pub const LANES: usize = crate::layout::TILE;

/// A product's outputs come in multiples of this.
pub const GROUP: usize = 8;

/// One word of each output in a group of a layer's weights.
type Words = [u32; GROUP];
/// Lines that follow a group's weights.
const TRAILER: usize = 3;
/// How many words ahead the weights are fetched; they stream from memory.
const AHEAD: usize = 1024;

/// Adding this rounds a float to an integer, which the sum's low bits then hold.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// The integers that a [`Linear`] layer multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integers {
    Bytes,
    Shorts,
}

/// A tile as [`Linear::round`] leaves it, for any layers of one width and kind of integers.
#[derive(Default)]
pub struct Rounded {
    /// Two or four features to a word.
    words: Vec<Line>,
    /// What 1 stands for.
    units: Lanes,
    /// What each sample alone adds to a sum of shorts under Winograd's pairing (see `layout.rs`).
    own: [u32; LANES],
}

/// One feature of each sample in a tile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

// SAFETY: it is an array of floats, and its alignment adds no padding.
unsafe impl bytemuck::Zeroable for Lanes {}
unsafe impl bytemuck::Pod for Lanes {}

impl Lanes {
    /// The compiler vectorises this inside [`Isa::vectorise`](crate::Isa::vectorise).
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        let mut lanes = [0.0; LANES];
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = value(lane);
        }
        Self(lanes)
    }
}

impl std::ops::Index<usize> for Lanes {
    type Output = f32;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f32 {
        &self.0[lane]
    }
}
