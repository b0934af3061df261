//! The weights of a 16-bit linear layer, and their product with a tile.
//!
//! A group has a line for each two inputs, then the rows' units, their own terms, and the biases.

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
        // Runs a step for each sum, given the next words, then moves past them.
        macro_rules! step {
            ($words:literal, |$sum:ident, $x:ident, $z:ident| $next:expr) => {{
                for line in (0..$words * GROUP).step_by(2 * GROUP) {
                    V::prefetch(z.wrapping_add(AHEAD + line).cast());
                }
                for (column, halves) in sums.iter_mut().enumerate() {
                    for (half, sum) in halves.iter_mut().enumerate() {
                        let mut $x = [*sum; $words];
                        let mut $z = $x;
                        for word in 0..$words {
                            $x[word] = V::load(x.add(word * LANES + half * V::LANES));
                            $z[word] = V::splat(*z.add(word * GROUP + column));
                        }
                        let $sum = *sum;
                        *sum = $next;
                    }
                }
                x = x.wrapping_add($words * LANES);
                z = z.wrapping_add($words * GROUP);
            }};
        }
        for _ in 0..triples {
            step!(3, |sum, x, z| sum
                .add_short_dot(x[0].add_shorts(z[1]), x[1].add_shorts(z[0]))
                .add_short_dot(x[2], z[2]));
        }
        for _ in 0..plain {
            step!(1, |sum, x, z| sum.add_short_dot(x[0], z[0]));
        }
        sums
    }
}
