//! Copies samples from a [`Rows`] view into tiles.

use super::layout::{Layout, Line, TILE};
use super::vector::{Routine, Vector};
use crate::rows::{Rows, Values};

/// Picks a row's features with one byte shuffle per 16 bytes of its window.
pub(super) struct Gather(Vec<Shuffle>);

struct Shuffle {
    offset: usize,
    order: [u8; 16],
    feature: usize,
}

impl Gather {
    pub fn new(rows: &Rows) -> Self {
        let Values::SevenBit { offsets, .. } = rows.0 else {
            return Self(Vec::new());
        };
        let mut shuffles = Vec::new();
        let mut feature = 0;
        while let Some(&offset) = offsets.get(feature) {
            let mut shuffle = Shuffle {
                offset,
                order: [0; 16],
                feature,
            };
            let near = offsets[feature..]
                .iter()
                .take_while(|next| (offset..offset.saturating_add(16)).contains(next));
            for (index, next) in shuffle.order.iter_mut().zip(near) {
                *index = (next - offset) as u8;
                feature += 1;
            }
            shuffles.push(shuffle);
        }
        Self(shuffles)
    }

    /// Writes a row's features to `out`, and up to 15 stray bytes after them.
    #[inline(always)]
    unsafe fn copy<V: Vector>(&self, window: &[u8], out: &mut [u8]) {
        for shuffle in &self.0 {
            let rest = &window[shuffle.offset..];
            let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
                let mut bytes = [0; 16];
                bytes[..rest.len()].copy_from_slice(rest);
                bytes
            });
            out[shuffle.feature..][..16]
                .copy_from_slice(&unsafe { V::shuffle(bytes, shuffle.order) });
        }
    }
}

pub(super) struct Pack<'a> {
    pub layout: Layout,
    pub rows: &'a Rows<'a>,
    pub gather: &'a Gather,
    pub samples: &'a [u32],
    pub as_columns: bool,
    /// Zeroed, with room for the samples.
    pub lines: &'a mut [Line],
}

impl Routine for Pack<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let width = self.rows.width();
        let stride = width + 16;
        let mut staged = vec![0; TILE * stride];
        let tiles = self.lines.chunks_exact_mut(self.layout.lines_per_tile());
        for (tile, samples) in tiles.zip(self.samples.chunks(TILE)) {
            match self.rows.0 {
                Values::SevenBit { values, starts, .. } => {
                    for (row, &sample) in staged.chunks_exact_mut(stride).zip(samples) {
                        let window = &values[starts[sample as usize]..];
                        unsafe { self.gather.copy::<V>(window, row) };
                        row[width..][..4].fill(0);
                    }
                    // A pass of its own: reading words just after their stores would stall.
                    for (lane, row) in (0..samples.len()).zip(staged.chunks_exact(stride)) {
                        let words = &row.as_chunks().0[..self.layout.words];
                        for (line, &word) in tile.iter_mut().zip(words) {
                            line.0[lane] = u32::from_le_bytes(word);
                        }
                    }
                    unsafe { self.layout.finish_tile::<V>(tile, self.as_columns) };
                }
                Values::Real { values, .. } => {
                    for (lane, &sample) in samples.iter().enumerate() {
                        let row = &values[sample as usize * width..][..width];
                        for (line, value) in tile.iter_mut().zip(row) {
                            line.0[lane] = value.to_bits();
                        }
                    }
                }
            }
        }
    }
}
