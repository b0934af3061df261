//! Floats as 8-bit integers whose products AVX2 can sum in 16 bits.
//!
//! A row is transformed (see `hadamard.rs`), which leaves its values nearly Gaussian. Four of them
//! make a word and 16 words a span, and AVX2 sums the products of a span's low and high half-words
//! in a short each. So the row is scaled until no such 32 values are longer than the root of 2^15.
//! By Cauchy and Schwarz their products with any other row's then fit, and every sum is exact.
//! The blocks' words alternate, so that a span is no longer for meeting a large block.

use super::pair::Floats;
use super::shorts::larger;
use super::{LANES, Lanes, ROUNDER, Rounded, hadamard};
use crate::layout::Line;
use crate::vector::{Routine, Vector};

/// Words whose products are summed before they are widened.
pub(super) const SPAN: usize = 16;
/// Rounding adds at most half the root of 32, and 181 is the root of 2^15.
const LONGEST: f32 = 178.0;
const LARGEST: f32 = 127.0;
/// x86 multiplies unsigned bytes by signed ones, so this is added to activations.
pub(super) const OFFSET: i32 = 128;

pub(super) fn spans(features: usize) -> usize {
    features.div_ceil(4 * SPAN)
}

pub(super) struct Round<'a> {
    /// A multiple of 8 features, which are left transformed.
    pub tile: &'a mut [Lanes],
    /// What is subtracted from activations. Rows of weights have none.
    pub centre: Option<&'a [f32]>,
    pub rounded: &'a mut Rounded,
}

impl Routine for Round<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let Self { tile, rounded, .. } = self;
        let size = hadamard::block_size(tile.len());
        let blocks = tile.len() / size;
        let mut squares = vec![[Lanes::default(); 2]; spans(tile.len())];
        // The square of the longest half-word, which bounds each value.
        let mut peak = Lanes::default();
        for (index, block) in tile.chunks_mut(size).enumerate() {
            let centre = self.centre.map(|centre| &centre[index * size..][..size]);
            unsafe {
                hadamard::transform::<V>(block, centre);
                for (word, place) in block.as_chunks().0.iter().zip((index..).step_by(blocks)) {
                    measure::<V>(word, &mut squares[place / SPAN], &mut peak);
                }
            }
        }
        let mut longest = Lanes::default();
        for x in squares.as_flattened() {
            longest = Lanes::from_fn(|i| larger(longest[i], x[i]));
        }
        if self.centre.is_none() {
            // Two neighbours' products with unsigned bytes must not saturate a short.
            for [a, b] in tile.as_chunks().0 {
                peak = Lanes::from_fn(|i| larger(peak[i], (a[i] + b[i]) * (a[i] + b[i])));
            }
        }
        let unit = |i: usize| larger(longest[i].sqrt() / LONGEST, peak[i].sqrt() / LARGEST);
        rounded.units = Lanes::from_fn(|i| larger(unit(i), 1e-18));
        let scales = Lanes::from_fn(|i| 1.0 / rounded.units[i]);

        rounded.words.resize(squares.len() * SPAN, Line([0; LANES]));
        rounded.words[tile.len() / 4..].fill(Line([0; LANES]));
        let signed = self.centre.is_none() || V::SIGNED_DOT;
        for (index, block) in tile.chunks(size).enumerate() {
            for (word, place) in block.as_chunks().0.iter().zip((index..).step_by(blocks)) {
                unsafe { round::<V>(word, &scales, signed, &mut rounded.words[place]) };
            }
        }
    }
}

#[inline(always)]
unsafe fn measure<V: Vector>(word: &[Lanes; 4], squares: &mut [Lanes; 2], peak: &mut Lanes) {
    for lane in (0..LANES).step_by(V::LANES) {
        // SAFETY: a vector from `lane` lies within any `Lanes`.
        unsafe {
            let peak = peak.0.as_mut_ptr().add(lane).cast::<u32>();
            for ([a, b], sum) in word.as_chunks().0.iter().zip(&mut *squares) {
                let a = V::load(a.0.as_ptr().add(lane).cast());
                let b = V::load(b.0.as_ptr().add(lane).cast());
                let (square, sum) = (a.mul_add(a, b.times(b)), sum.0.as_mut_ptr().add(lane));
                square.plus(V::load(sum.cast())).store(sum.cast());
                V::load(peak).max_floats(square).store(peak);
            }
        }
    }
}

#[inline(always)]
unsafe fn round<V: Vector>(word: &[Lanes; 4], scales: &Lanes, signed: bool, line: &mut Line) {
    // What the rounder's own bits add to the word.
    const EXCESS: u32 = ROUNDER.to_bits().wrapping_mul(0x0101_0101);
    for lane in (0..LANES).step_by(V::LANES) {
        // SAFETY: as above.
        unsafe {
            let scale = V::load(scales.0.as_ptr().add(lane).cast());
            let mut bytes = V::splat(EXCESS.wrapping_neg());
            for (byte, x) in word.iter().enumerate() {
                let x = V::load(x.0.as_ptr().add(lane).cast());
                let x = x.mul_add(scale, V::float(ROUNDER + OFFSET as f32));
                bytes = bytes.add_ints(x.shift_left(8 * byte as u32));
            }
            if signed {
                bytes = bytes.add_bytes(V::splat(0x8080_8080));
            }
            bytes.store(line.0.as_mut_ptr().add(lane));
        }
    }
}
