//! Matrix products for neural networks, with the same bits on every instruction set.
//!
//! A tile is a slice of [`Lanes`], one for each feature, that holds 32 samples side by side.
//! Vectors run across the samples, so each sample's sums are taken in one order, whatever the
//! width of the registers and whichever samples share its tile.

mod floats;
mod linear;
mod matrix;
mod rounded;
#[cfg(test)]
mod tests;

pub use floats::{Strided, add_products, exponentiate};
pub use linear::Linear;
pub use matrix::product;
pub use rounded::Rounded;

/// Samples in a tile.
pub const LANES: usize = crate::layout::TILE;

/// A product's outputs come in multiples of this.
pub const GROUP: usize = 8;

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
