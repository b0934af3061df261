//! Arithmetic that gives the same bits on every instruction set. All vector `unsafe` is here.
//!
//! The solver needs three operations of the RBF [`Kernel`]: pack samples, add weighted kernel
//! values to each row, and write out a small matrix. Neural networks need [`dense`].

#![allow(unsafe_code, reason = "vector instructions")]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
pub mod dense;
mod distances;
mod error;
mod exp;
mod fused;
mod isa;
mod layout;
#[cfg(target_arch = "aarch64")]
mod neon;
mod pack;
mod peak;
mod rows;
mod scalar;
#[cfg(target_arch = "x86_64")]
mod short_sums;
#[cfg(test)]
mod tests;
mod vector;

use rayon::prelude::*;

pub use self::error::Error;
use self::exp::Exp;
use self::fused::{Accumulate, Strip, Weights};
pub use self::isa::Isa;
pub use self::layout::TILE;
use self::layout::{Layout, Line};
use self::pack::{Gather, Pack};
use self::rows::FULL_SCALE;
pub use self::rows::Rows;

/// The precision of kernel values and of their running sums.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

/// The kernel over one view of samples.
pub struct Kernel<'a> {
    pub isa: Isa,
    pub precision: Precision,
    rows: Rows<'a>,
    gather: Gather,
    layout: Layout,
    exp: Exp,
}

/// Packed samples, to be the rows of a product or, with `COLUMNS`, its columns.
pub struct Panel<const COLUMNS: bool>(Vec<Line>);
pub type RowPanel = Panel<false>;
pub type ColumnPanel = Panel<true>;

/// Kernel values in a piece of work that is worth handing to another thread.
const GRAIN: usize = 1 << 16;

impl<'a> Kernel<'a> {
    pub fn new(isa: Isa, rows: Rows<'a>, gamma: f64, precision: Precision) -> Self {
        let real = rows.is_real();
        let words = rows.width().div_ceil(if real { 1 } else { 4 });
        let triples = if isa.favours_additions() {
            words / 3
        } else {
            0
        };
        let unit = if real { 1.0 } else { FULL_SCALE * FULL_SCALE };
        Self {
            isa,
            precision,
            rows,
            gather: Gather::new(&rows),
            layout: Layout {
                words,
                triples,
                real,
                short_sums: isa.sums_in_shorts() && !real,
            },
            exp: Exp::new(gamma / unit),
        }
    }

    pub fn pack<const COLUMNS: bool>(&self, samples: &[u32]) -> Panel<COLUMNS> {
        const TILES: usize = 32;
        let lines_per_tile = self.layout.lines_per_tile();
        let mut lines = vec![Line([0; TILE]); samples.len().div_ceil(TILE) * lines_per_tile];
        let pieces = lines.par_chunks_mut(TILES * lines_per_tile);
        pieces
            .zip(samples.par_chunks(TILES * TILE))
            .for_each(|(lines, samples)| {
                self.isa.run(Pack {
                    layout: self.layout,
                    rows: &self.rows,
                    gather: &self.gather,
                    samples,
                    as_columns: COLUMNS,
                    lines,
                });
            });
        Panel(lines)
    }

    /// `totals[row][out] += sum over columns of weights[column][out] * K(row, column)`.
    pub fn accumulate<const OUT: usize>(
        &self,
        rows: &RowPanel,
        columns: &ColumnPanel,
        weights: &[[f64; OUT]],
        totals: &mut [[f64; OUT]],
    ) {
        // Several tiles at a time, so that each batch of columns is fetched once for many rows.
        let tiles = (GRAIN / TILE).div_ceil(weights.len().max(1)).max(8);
        let weights = &Weights::new(weights);
        let pieces = rows.0.par_chunks(tiles * self.layout.lines_per_tile());
        let pieces = pieces.zip(totals.par_chunks_mut(tiles * TILE));
        pieces.with_max_len(4).for_each(|(rows, totals)| {
            let (layout, exp, columns) = (self.layout, self.exp, &columns.0[..]);
            match self.precision {
                Precision::Single => self.isa.run(Accumulate::<OUT, false> {
                    layout,
                    exp,
                    rows,
                    columns,
                    weights,
                    totals,
                }),
                Precision::Double => self.isa.run(Accumulate::<OUT, true> {
                    layout,
                    exp,
                    rows,
                    columns,
                    weights,
                    totals,
                }),
            }
        });
    }

    /// Fills `values` with the samples' kernel matrix in single precision and returns its
    /// stride, which is their count rounded up to a tile.
    pub fn matrix(&self, samples: &[u32], values: &mut Vec<f32>) -> usize {
        let stride = samples.len().next_multiple_of(TILE).max(TILE);
        let rows: RowPanel = self.pack(samples);
        if values.len() < stride * stride {
            *values = vec![0.0; stride * stride];
        }
        let tiles = rows.0.par_chunks(self.layout.lines_per_tile());
        let strips = tiles.zip(values.par_chunks_mut(stride * TILE));
        strips
            .with_min_len(GRAIN / (stride * TILE))
            .for_each(|(tile, values)| {
                self.isa.run(Strip {
                    layout: self.layout,
                    exp: self.exp,
                    rows: &rows.0,
                    tile,
                    values,
                });
            });
        stride
    }
}
