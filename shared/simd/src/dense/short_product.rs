//! The weights of a 16-bit linear layer, and their product with a tile.
//!
//! A group has a line for each two inputs, then the rows' units, their own terms, and the biases.

use super::dots::{Group, MANY, add_steps, prefetch};
use super::shorts::{add_dot, larger, unit, word};
use super::{AHEAD, GROUP, LANES, Lanes, Rounded, TRAILER, Words};
use crate::vector::{Routine, Vector};

#[inline(always)]
pub(super) fn pack_group(rows: &[[u8; 4]], biases: &[f32], group: &mut [Words]) {
    let (lines, trailer) = group.split_at_mut(group.len() - TRAILER);
    let mut words = vec![0; lines.len()];
    for (output, row) in rows.chunks(2 * lines.len()).enumerate() {
        let (mut squares, mut peak) = (Lanes::default(), Lanes::default());
        let (whole, rest) = row.as_chunks::<LANES>();
        let mut last = [[0; 4]; LANES];
        last[..rest.len()].copy_from_slice(rest);
        for chunk in whole.iter().chain([&last]) {
            let x = Lanes::from_fn(|i| f32::from_le_bytes(chunk[i]));
            squares = Lanes::from_fn(|i| x[i].mul_add(x[i], squares[i]));
            peak = Lanes::from_fn(|i| larger(peak[i], x[i].abs()));
        }
        let unit = unit(squares.0.iter().sum(), peak.0.into_iter().fold(0.0, larger));
        let scale = 1.0 / unit;
        for (slot, &[low, high]) in words.iter_mut().zip(row.as_chunks().0) {
            *slot = word(f32::from_le_bytes(low), f32::from_le_bytes(high), scale);
        }
        for (line, &word) in lines.iter_mut().zip(&words) {
            line[output] = word;
        }
        trailer[0][output] = unit.to_bits();
        trailer[2][output] = biases[output].to_bits();
    }
    let mut own = [0; GROUP];
    for [a, b, _] in lines.as_chunks().0 {
        for (i, sum) in own.iter_mut().enumerate() {
            *sum = add_dot(*sum, a[i], b[i]);
        }
    }
    trailer[1] = own;
}

pub(super) struct Product<'a> {
    pub input: &'a Rounded,
    pub group: &'a [Words],
    /// Whether two words of every three use Winograd's pairing. The integers are the same.
    pub paired: bool,
    pub output: &'a mut [Lanes; GROUP],
}

impl Routine for Product<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let words = self.input.words.len();
        let [units, own, biases] = &self.group[words..] else {
            panic!("the layer has another number of inputs");
        };
        let triples = if self.paired { words / 3 } else { 0 };
        for lane in (0..LANES).step_by(2 * V::LANES) {
            for first in (0..GROUP).step_by(COLUMNS) {
                // SAFETY: both operands have `words` lines, as matched above.
                unsafe {
                    let x = self.input.words.as_ptr().cast::<u32>().add(lane);
                    let z = self.group.as_ptr().cast::<u32>().add(first);
                    let sums = dots::<V, COLUMNS>(x, z, triples, words - 3 * triples);
                    for (halves, column) in sums.into_iter().zip(first..) {
                        for (half, mut sum) in halves.into_iter().enumerate() {
                            let lane = lane + half * V::LANES;
                            if self.paired {
                                sum = sum.sub_ints(V::load(self.input.own.as_ptr().add(lane)));
                                sum = sum.sub_ints(V::splat(own[column]));
                            }
                            let unit = V::load(self.input.units.0.as_ptr().add(lane).cast());
                            (sum.ints_to_floats().mul_add(unit, V::splat(0)))
                                .mul_add(V::splat(units[column]), V::splat(biases[column]))
                                .store(self.output[column].0.as_mut_ptr().add(lane).cast());
                        }
                    }
                }
            }
        }
    }
}

/// The products of two vectors of samples, from `x`, with `COLUMNS` rows of weights, from `z`.
#[inline(always)]
unsafe fn dots<V: Vector, const COLUMNS: usize>(
    mut x: *const u32,
    mut z: *const u32,
    triples: usize,
    plain: usize,
) -> [[V; 2]; COLUMNS] {
    unsafe {
        let mut sums = [[V::splat(0); 2]; COLUMNS];
        for _ in 0..triples {
            prefetch::<V>(z.wrapping_add(AHEAD), 3 * GROUP);
            for (column, halves) in sums.iter_mut().enumerate() {
                for (half, sum) in halves.iter_mut().enumerate() {
                    let (mut xs, mut zs) = ([*sum; 3], [*sum; 3]);
                    for word in 0..3 {
                        xs[word] = V::load(x.add(word * LANES + half * V::LANES));
                        zs[word] = V::splat(*z.add(word * GROUP + column));
                    }
                    let (left, right) = (xs[0].add_shorts(zs[1]), xs[1].add_shorts(zs[0]));
                    *sum = sum.add_short_dot(left, right).add_short_dot(xs[2], zs[2]);
                }
            }
            (x, z) = (x.wrapping_add(3 * LANES), z.wrapping_add(3 * GROUP));
        }
        for at in (0..plain).step_by(MANY) {
            let (x, z) = (x.add(at * LANES), z.add(at * GROUP));
            prefetch::<V>(z.wrapping_add(AHEAD), MANY * GROUP);
            add_steps::<V, Group<false>, COLUMNS>(&mut sums, x, z, MANY.min(plain - at));
        }
        sums
    }
}
