//! Copies samples from a [`Rows`] view into tiles.

use super::layout::{Layout, Line, TILE};
use super::vector::{Routine, Vector};
use crate::rows::{Rows, Values};

/// Picks a row's features with one byte shuffle per 16 bytes of its window.
#[derive(Default)]
pub(crate) struct Gather {
    shuffles: Vec<Shuffle>,
    /// How far the shuffles reach into a window, and into the row.
    reads: usize,
    writes: usize,
}

struct Shuffle {
    offset: usize,
    order: [u8; 16],
    feature: usize,
}

impl Gather {
    pub fn new(rows: &Rows) -> Self {
        let Values::SevenBit { offsets, .. } = rows.0 else {
            return Self::default();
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
        let reach = |of: fn(&Shuffle) -> usize| {
            shuffles
                .iter()
                .map(of)
                .max()
                .unwrap_or(0)
                .saturating_add(16)
        };
        Self {
            reads: reach(|shuffle| shuffle.offset),
            writes: reach(|shuffle| shuffle.feature),
            shuffles,
        }
    }

    /// Writes a row's features to `out`, and up to 15 stray bytes after them.
    #[inline(always)]
    unsafe fn copy<V: Vector>(&self, window: &[u8], out: &mut [u8]) {
        let padded;
        let window = if window.len() >= self.reads {
            window
        } else {
            padded = [window, &[0; 16]].concat();
            &padded
        };
        assert!(window.len() >= self.reads && out.len() >= self.writes);
        for shuffle in &self.shuffles {
            unsafe {
                let bytes = window
                    .as_ptr()
                    .add(shuffle.offset)
                    .cast::<[u8; 16]>()
                    .read();
                let to = out.as_mut_ptr().add(shuffle.feature).cast::<[u8; 16]>();
                to.write(V::shuffle(bytes, shuffle.order));
            }
        }
    }
}

pub(crate) struct Pack<'a> {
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
        let stride = self.layout.words + 4;
        let mut staged = vec![0u32; TILE * stride];
        let tiles = self.lines.chunks_exact_mut(self.layout.lines_per_tile());
        for (tile, samples) in tiles.zip(self.samples.chunks(TILE)) {
            match self.rows.0 {
                Values::SevenBit { values, starts, .. } => {
                    for &sample in samples {
                        let window = values.as_ptr().wrapping_add(starts[sample as usize]);
                        for line in (0..self.gather.reads.min(512)).step_by(64) {
                            unsafe { V::prefetch(window.wrapping_add(line)) };
                        }
                    }
                    for (row, &sample) in staged.chunks_exact_mut(stride).zip(samples) {
                        let row = bytemuck::cast_slice_mut(row);
                        let window = &values[starts[sample as usize]..];
                        unsafe { self.gather.copy::<V>(window, row) };
                        row[width..][..4].fill(0);
                    }
                    // A pass of its own: reading words just after their stores would stall.
                    for (word, line) in tile[..self.layout.words].iter_mut().enumerate() {
                        for (lane, value) in line.0.iter_mut().enumerate() {
                            // SAFETY: a staged row has room for its words. Volatile, because the
                            // compiler would choose a slower gather instruction.
                            *value = unsafe {
                                staged.as_ptr().add(lane * stride + word).read_volatile()
                            };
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
