//! The loops that compute kernel values and use them at once. None is ever stored for later.

use super::distances::Distances;
use super::exp::Exp;
use super::layout::{Layout, Line, TILE};
use super::vector::{Routine, Vector};

/// Tiles of columns that stay in the second-level cache while the rows pass by.
const BATCH: usize = 32;

/// The columns' weights in both precisions.
pub(crate) struct Weights<'a, const OUT: usize> {
    /// The bits of floats.
    single: Vec<[u32; OUT]>,
    double: &'a [[f64; OUT]],
}

impl<'a, const OUT: usize> Weights<'a, OUT> {
    pub fn new(double: &'a [[f64; OUT]]) -> Self {
        let single = double
            .iter()
            .map(|weights| weights.map(|weight| (weight as f32).to_bits()))
            .collect();
        Self { single, double }
    }
}

/// Adds `sum over columns of weight * kernel value` to each row, for `OUT` sets of weights.
///
/// A row sums each tile of columns in their order, then adds that to its total in double
/// precision, so its result depends on nothing but the row and the columns.
pub(crate) struct Accumulate<'a, const OUT: usize, const DOUBLE: bool> {
    pub layout: Layout,
    pub exp: Exp,
    pub rows: &'a [Line],
    pub columns: &'a [Line],
    pub weights: &'a Weights<'a, OUT>,
    pub totals: &'a mut [[f64; OUT]],
}

impl<const OUT: usize, const DOUBLE: bool> Routine for Accumulate<'_, OUT, DOUBLE> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let lines = self.layout.lines_per_tile();
        let mut distances = Distances::new(self.layout);
        for (batch, columns) in self.columns.chunks(BATCH * lines).enumerate() {
            let row_tiles = self.rows.chunks_exact(lines);
            for (rows, totals) in row_tiles.zip(self.totals.chunks_mut(TILE)) {
                let mut sums = [[0.0; TILE]; OUT];
                for (tile, columns) in columns.chunks_exact(lines).enumerate() {
                    let first = (batch * BATCH + tile) * TILE;
                    let count = (self.weights.double.len() - first).min(TILE);
                    unsafe {
                        let lines =
                            distances.between::<V, COLUMNS>(rows, columns, count, tile == 0);
                        if DOUBLE {
                            add_double(self.exp, lines, &self.weights.double[first..], &mut sums);
                        } else {
                            add_single::<V, OUT>(
                                self.exp,
                                lines,
                                &self.weights.single[first..],
                                &mut sums,
                            );
                        }
                    }
                }
                // Apart, so that whole tiles are added as vectors.
                match totals.first_chunk_mut::<TILE>() {
                    Some(totals) => add_sums(totals, &sums),
                    None => add_sums(totals, &sums),
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn add_single<V: Vector, const OUT: usize>(
    exp: Exp,
    distances: &[Line],
    weights: &[[u32; OUT]],
    totals: &mut [[f64; TILE]; OUT],
) {
    let mut stored = [[0; TILE]; OUT];
    for first in (0..TILE).step_by(2 * V::LANES) {
        unsafe {
            let mut sums = [[V::splat(0); 2]; OUT];
            for (line, weights) in distances.iter().zip(weights) {
                for half in 0..2 {
                    let value = exp.single(V::load(line.0.as_ptr().add(first + half * V::LANES)));
                    for (sums, &weight) in sums.iter_mut().zip(weights) {
                        sums[half] = value.mul_add(V::splat(weight), sums[half]);
                    }
                }
            }
            for (sums, stored) in sums.iter().zip(&mut stored) {
                sums[0].store(stored.as_mut_ptr().add(first));
                sums[1].store(stored.as_mut_ptr().add(first + V::LANES));
            }
        }
    }
    for (totals, stored) in totals.iter_mut().zip(&stored) {
        for (total, &bits) in totals.iter_mut().zip(stored) {
            *total += f64::from(f32::from_bits(bits));
        }
    }
}

#[inline(always)]
fn add_double<const OUT: usize>(
    exp: Exp,
    distances: &[Line],
    weights: &[[f64; OUT]],
    totals: &mut [[f64; TILE]; OUT],
) {
    for (line, weights) in distances.iter().zip(weights) {
        for lane in 0..TILE {
            let value = exp.double(f32::from_bits(line.0[lane]));
            for (totals, &weight) in totals.iter_mut().zip(weights) {
                totals[lane] = value.mul_add(weight, totals[lane]);
            }
        }
    }
}

#[inline(always)]
fn add_sums<const OUT: usize>(totals: &mut [[f64; OUT]], sums: &[[f64; TILE]; OUT]) {
    for (lane, total) in totals.iter_mut().enumerate() {
        for out in 0..OUT {
            total[out] += sums[out][lane];
        }
    }
}

/// Writes the kernel values of one tile of columns: `values[column * rows + row]`.
pub(crate) struct Strip<'a> {
    pub layout: Layout,
    pub exp: Exp,
    pub rows: &'a [Line],
    /// One tile of `rows`, to be the columns.
    pub tile: &'a [Line],
    pub values: &'a mut [f32],
}

impl Routine for Strip<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let stride = self.values.len() / TILE;
        let mut distances = Distances::new(self.layout);
        let mut columns = self.tile.to_vec();
        unsafe { self.layout.rows_to_columns::<V>(&mut columns) };
        for (tile, rows) in self
            .rows
            .chunks_exact(self.layout.lines_per_tile())
            .enumerate()
        {
            unsafe {
                let lines = distances.between::<V, COLUMNS>(rows, &columns, TILE, false);
                for (column, line) in lines.iter().enumerate() {
                    let out = &mut self.values[column * stride + tile * TILE..][..TILE];
                    for lane in (0..TILE).step_by(V::LANES) {
                        let value = self.exp.single(V::load(line.0.as_ptr().add(lane)));
                        value.store(out.as_mut_ptr().add(lane).cast());
                    }
                }
            }
        }
    }
}
