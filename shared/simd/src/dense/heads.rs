//! A tile's queries, keys and values as 16-bit integers, for [`attend`](super::attend).

use super::shorts::{larger, word};
use super::{GROUP, LANES, Lanes, ROUNDER};
use crate::Isa;
use crate::layout::Line;

/// Each token's part of each head is scaled to this length, so that no dot product overflows.
const LENGTH: f32 = 32_000.0;

#[derive(Default)]
pub struct Heads {
    pub(super) head_width: usize,
    /// Two features to a word.
    pub(super) queries: Vec<Line>,
    pub(super) keys: Vec<Line>,
    /// Two tokens to a word.
    pub(super) values: Vec<[u32; LANES / 2]>,
    /// What 1 stands for in each head's queries, keys and values.
    pub(super) units: Vec<[Lanes; 3]>,
}

impl Heads {
    /// `tile` has the queries, the keys and the values. A head's width is a multiple of [`GROUP`].
    pub fn set(&mut self, isa: Isa, tile: &[Lanes], head_width: usize) {
        assert!(head_width.is_multiple_of(GROUP) && tile.len().is_multiple_of(3 * head_width));
        let width = tile.len() / 3;
        self.head_width = head_width;
        self.queries.resize(width / 2, Line([0; LANES]));
        self.keys.resize(width / 2, Line([0; LANES]));
        self.values.resize(width, [0; LANES / 2]);
        (self.units).resize(width / head_width, [Lanes::default(); 3]);
        isa.vectorise(
            #[inline(always)]
            || {
                for (first, units) in (0..).step_by(head_width).zip(&mut self.units) {
                    let part = |kind: usize| &tile[kind * width + first..][..head_width];
                    units[0] = pair_features(part(0), &mut self.queries[first / 2..]);
                    units[1] = pair_features(part(1), &mut self.keys[first / 2..]);
                    units[2] = pair_tokens(part(2), &mut self.values[first..]);
                }
            },
        );
    }
}

/// The units, and their inverses.
#[inline(always)]
fn measure(head: &[Lanes]) -> (Lanes, Lanes) {
    let mut squares = Lanes::default();
    for x in head {
        squares = Lanes::from_fn(|i| x[i].mul_add(x[i], squares[i]));
    }
    let units = Lanes::from_fn(|i| larger(squares[i].sqrt() / LENGTH, 1e-12));
    (units, Lanes::from_fn(|i| 1.0 / units[i]))
}

#[inline(always)]
fn pair_features(head: &[Lanes], lines: &mut [Line]) -> Lanes {
    let (units, scales) = measure(head);
    for (line, [low, high]) in lines.iter_mut().zip(head.as_chunks().0) {
        let mut words = [0; LANES];
        for (i, slot) in words.iter_mut().enumerate() {
            *slot = word(low[i], high[i], scales[i]);
        }
        line.0 = words;
    }
    units
}

#[inline(always)]
fn pair_tokens(head: &[Lanes], lines: &mut [[u32; LANES / 2]]) -> Lanes {
    let (units, scales) = measure(head);
    for (line, x) in lines.iter_mut().zip(head) {
        let mut shorts = [0; LANES];
        for (i, slot) in shorts.iter_mut().enumerate() {
            *slot = x[i].mul_add(scales[i], ROUNDER).to_bits() as u16;
        }
        *line = bytemuck::cast(shorts);
    }
    units
}
