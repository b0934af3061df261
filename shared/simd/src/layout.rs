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
/// Added to the signed side's bytes so that AVX2 can sum products in 16 bits.
const MINUS_64: u32 = 0xC0C0_C0C0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Layout {
    pub words: usize,
    /// How many leading groups of three words use Winograd's pairing.
    pub triples: usize,
    pub real: bool,
    /// 7-bit samples under [`Vector::NARROW_DOT`]. Rows are then the signed side, and a tile has
    /// one more line: see `short_sums.rs`.
    pub short_sums: bool,
}

impl Layout {
    #[inline]
    pub fn lines_per_tile(self) -> usize {
        self.words + 1 + usize::from(self.short_sums)
    }

    /// Turns a finished tile of rows into one of columns.
    #[inline(always)]
    pub unsafe fn rows_to_columns<V: Vector>(self, tile: &mut [Line]) {
        if V::NARROW_DOT && !self.real {
            for word in tile.iter_mut().flat_map(|line| &mut line.0) {
                // Adds 64 to bytes in -64..64.
                *word = (*word ^ MINUS_64) & !MINUS_128;
            }
        }
        unsafe { self.finish_tile::<V>(tile, true) };
    }

    /// Fills in the terms of a tile of 7-bit samples and, on the signed side, biases its bytes.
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
                    match (part, as_columns != V::NARROW_DOT) {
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
        if as_columns && V::NARROW_DOT {
            tile[self.words + 1] = fitting_quads(&tile[..self.words]);
        }
    }
}

/// A bit for each of the first 32 groups of four words: whether its products fit 16 bits.
#[inline(always)]
fn fitting_quads(words: &[Line]) -> Line {
    let pairs = |word: u32| (word & 0x00FF_00FF) + (word >> 8 & 0x00FF_00FF);
    let mut fits = [0; TILE];
    for (bit, quad) in (0..u32::BITS).zip(words.as_chunks::<4>().0) {
        for (lane, fits) in fits.iter_mut().enumerate() {
            let sums: u32 = quad.iter().map(|line| pairs(line.0[lane])).sum();
            *fits |= u32::from((sums & 0xFFFF).max(sums >> 16) <= 512) << bit;
        }
    }
    Line(fits)
}

/// Fetches every `step`th line of the tile after `tile`, from `line` on.
#[inline(always)]
pub(crate) unsafe fn prefetch_next<V: Vector>(tile: &[Line], mut line: usize, step: usize) {
    while line < tile.len() {
        let next = tile.as_ptr().wrapping_add(tile.len() + line).cast::<u8>();
        unsafe {
            V::prefetch(next);
            V::prefetch(next.wrapping_add(size_of::<Line>() / 2));
        }
        line += step;
    }
}
