//! How samples lie in memory.
//!
//! A word is four 7-bit features or one real one. A tile holds 32 samples as one [`Line`] per
//! word, so vectors run across samples, then a line with each sample's own term of the distance.
//!
//! Where adders would idle, two words of every three use Winograd's inner product,
//! `(xa + zb) * (xb + za) = xa * za + xb * zb + xa * xb + za * zb`: one multiplication does the
//! work of two, and the last two products belong to one sample each. Two 7-bit values add
//! without overflow, so the distance is the same integer either way.

use super::vector::Vector;

/// Samples in a tile.
pub const TILE: usize = 32;

/// One word of each sample in a tile.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [u32; TILE]);

/// Added to a column's bytes so that a sum of two is a signed byte.
const MINUS_128: u32 = 0x8080_8080;
/// Added to a column's bytes so that AVX2 can sum four products in 16 bits.
const MINUS_64: u32 = 0xC0C0_C0C0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Layout {
    pub words: usize,
    /// How many leading groups of three words use Winograd's pairing.
    pub triples: usize,
    pub real: bool,
}

impl Layout {
    #[inline]
    pub fn lines_per_tile(self) -> usize {
        self.words + 1
    }

    /// Fills in the terms of a tile of 7-bit samples and, for columns, biases its bytes.
    #[inline(always)]
    pub unsafe fn finish_tile<V: Vector>(self, tile: &mut [Line], as_columns: bool) {
        assert_eq!(tile.len(), self.lines_per_tile());
        if self.real {
            return;
        }
        for lane in (0..TILE).step_by(V::LANES) {
            unsafe {
                let first = tile.as_mut_ptr().cast::<u32>().add(lane);
                let at = |word: usize| first.add(word * TILE);
                let mut norm = V::splat(0);
                // What this sample alone adds to the sums in `distances.rs`.
                let mut own = V::splat(0);
                for word in 0..self.words {
                    let x = V::load(at(word));
                    norm = norm.add_dot(x, x);
                    let part = if word < 3 * self.triples { word % 3 } else { 2 };
                    match (part, as_columns) {
                        (0, false) => {
                            let partner = V::load(at(word + 1)).add_bytes(V::splat(MINUS_128));
                            own = own.add_dot(x, partner);
                        }
                        (0, true) => {
                            let biased = x.add_bytes(V::splat(MINUS_128));
                            own = own.add_dot(V::load(at(word + 1)), biased);
                            biased.store(at(word));
                        }
                        (1, _) => {}
                        (_, false) => own = own.add_dot(x, V::splat(MINUS_64)),
                        (_, true) => x.add_bytes(V::splat(MINUS_64)).store(at(word)),
                    }
                }
                norm.add_ints(own).add_ints(own).store(at(self.words));
            }
        }
    }
}
