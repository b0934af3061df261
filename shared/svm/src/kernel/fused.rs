//! The loops that compute kernel values and use them while they are still in registers.

use super::exp::Exp;
use super::layout::{Layout, Line, TILE};
use super::vector::{Routine, Vector};

/// Adds `sum over columns of weight * kernel value` to each row, for `OUT` sets of weights.
///
/// A row sums each tile of columns in their order, then adds that to its total in double
/// precision, so its result depends on nothing but the row and the columns.
pub(super) struct Accumulate<'a, const OUT: usize, const REAL: bool, const DOUBLE: bool> {
    pub layout: Layout,
    pub exp: Exp,
    pub rows: &'a [Line],
    pub columns: &'a [Line],
    pub weights: &'a [[f64; OUT]],
    pub totals: &'a mut [[f64; OUT]],
}

/// Tiles of columns that stay in the second-level cache while the rows pass by.
const BATCH: usize = 32;

impl<const OUT: usize, const REAL: bool, const DOUBLE: bool> Routine
    for Accumulate<'_, OUT, REAL, DOUBLE>
{
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let lines = self.layout.lines_per_tile();
        let batches = self.columns.chunks(BATCH * lines);
        for (columns, weights) in batches.zip(self.weights.chunks(BATCH * TILE)) {
            let mut double = [[0.0; OUT]; BATCH * TILE];
            double[..weights.len()].copy_from_slice(weights);
            let mut single = [[0; OUT]; BATCH * TILE];
            for (single, weight) in single.iter_mut().zip(weights) {
                *single = weight.map(|weight| (weight as f32).to_bits());
            }
            let row_tiles = self.rows.chunks_exact(lines);
            for (rows, totals) in row_tiles.zip(self.totals.chunks_mut(TILE)) {
                let mut sums = [[0.0; TILE]; OUT];
                for (tile, columns) in columns.chunks_exact(lines).enumerate() {
                    let first = tile * TILE;
                    let pair = TilePair {
                        layout: self.layout,
                        exp: self.exp,
                        rows,
                        columns,
                        count: weights.len().saturating_sub(first).min(TILE),
                    };
                    unsafe {
                        if DOUBLE {
                            pair.add_double::<V, COLUMNS, REAL, OUT>(&double[first..], &mut sums);
                        } else {
                            pair.add_single::<V, COLUMNS, REAL, OUT>(&single[first..], &mut sums);
                        }
                    }
                }
                for (lane, total) in totals.iter_mut().enumerate() {
                    for out in 0..OUT {
                        total[out] += sums[out][lane];
                    }
                }
            }
        }
    }
}

/// Writes every kernel value: `values[column * rows + row]`, both counts rounded up to tiles.
pub(super) struct Matrix<'a, const REAL: bool> {
    pub layout: Layout,
    pub exp: Exp,
    pub rows: &'a [Line],
    pub columns: &'a [Line],
    pub values: &'a mut [f32],
}

impl<const REAL: bool> Routine for Matrix<'_, REAL> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let lines = self.layout.lines_per_tile();
        let stride = self.rows.len() / lines * TILE;
        let strips = self.values.chunks_exact_mut(stride * TILE);
        for (columns, strip) in self.columns.chunks_exact(lines).zip(strips) {
            for (tile, rows) in self.rows.chunks_exact(lines).enumerate() {
                let pair = TilePair {
                    layout: self.layout,
                    exp: self.exp,
                    rows,
                    columns,
                    count: TILE,
                };
                let corner = &mut strip[tile * TILE..];
                unsafe { pair.write::<V, COLUMNS, REAL, true>(corner, stride) };
            }
        }
    }
}

/// A tile of rows against the first `count` samples of a tile of columns.
#[derive(Clone, Copy)]
struct TilePair<'a> {
    layout: Layout,
    exp: Exp,
    rows: &'a [Line],
    columns: &'a [Line],
    count: usize,
}

impl TilePair<'_> {
    #[inline(always)]
    unsafe fn distances<V: Vector, const COLUMNS: usize, const REAL: bool>(
        self,
        lane: usize,
        column: usize,
    ) -> [[V; 2]; COLUMNS] {
        unsafe {
            self.layout.distances::<V, COLUMNS, REAL>(
                self.rows.as_ptr().cast::<u32>().add(lane),
                self.columns.as_ptr().cast::<u32>().add(column),
            )
        }
    }

    #[inline(always)]
    unsafe fn add_single<V: Vector, const COLUMNS: usize, const REAL: bool, const OUT: usize>(
        self,
        weights: &[[u32; OUT]],
        totals: &mut [[f64; TILE]; OUT],
    ) {
        let weights = weights[..TILE].as_chunks::<COLUMNS>().0;
        let mut stored = [[0; TILE]; OUT];
        for lane in (0..TILE).step_by(2 * V::LANES) {
            unsafe {
                let mut sums = [[V::splat(0); 2]; OUT];
                for (group, weights) in (0..self.count.div_ceil(COLUMNS)).zip(weights) {
                    let distances = self.distances::<V, COLUMNS, REAL>(lane, group * COLUMNS);
                    for column in 0..COLUMNS {
                        for half in 0..2 {
                            let value = self.exp.single(distances[column][half]);
                            for (sums, &weight) in sums.iter_mut().zip(&weights[column]) {
                                sums[half] = value.mul_add(V::splat(weight), sums[half]);
                            }
                        }
                    }
                }
                for (sums, stored) in sums.iter().zip(&mut stored) {
                    sums[0].store(stored.as_mut_ptr().add(lane));
                    sums[1].store(stored.as_mut_ptr().add(lane + V::LANES));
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
    unsafe fn add_double<V: Vector, const COLUMNS: usize, const REAL: bool, const OUT: usize>(
        self,
        weights: &[[f64; OUT]],
        totals: &mut [[f64; TILE]; OUT],
    ) {
        let mut distances = [[0.0; TILE]; TILE];
        unsafe { self.write::<V, COLUMNS, REAL, false>(distances.as_flattened_mut(), TILE) };
        for (distances, weights) in distances[..self.count].iter().zip(weights) {
            let mut values = [0.0; TILE];
            for (value, &distance) in values.iter_mut().zip(distances) {
                *value = self.exp.double(distance);
            }
            for (totals, &weight) in totals.iter_mut().zip(weights) {
                for (total, value) in totals.iter_mut().zip(values) {
                    *total = value.mul_add(weight, *total);
                }
            }
        }
    }

    /// Writes kernel values (`EXP`) or distances to `out[column * stride + row]`.
    #[inline(always)]
    unsafe fn write<V: Vector, const COLUMNS: usize, const REAL: bool, const EXP: bool>(
        self,
        out: &mut [f32],
        stride: usize,
    ) {
        assert!(out.len() >= (TILE - 1) * stride + TILE);
        for first in (0..self.count).step_by(COLUMNS) {
            for lane in (0..TILE).step_by(2 * V::LANES) {
                unsafe {
                    let distances = self.distances::<V, COLUMNS, REAL>(lane, first);
                    for (column, halves) in distances.into_iter().enumerate() {
                        for (half, distances) in halves.into_iter().enumerate() {
                            let values = if EXP {
                                self.exp.single(distances)
                            } else {
                                distances
                            };
                            let at = (first + column) * stride + lane + half * V::LANES;
                            values.store(out.as_mut_ptr().add(at).cast());
                        }
                    }
                }
            }
        }
    }
}
