//! Softmax attention with both products in 16-bit integers.
//!
//! Integer sums are exact and the others run in the keys' order, so a token's result does not
//! depend on where in the tiles its chain lies.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::pair::{Floats, load, read, store};
use super::{GROUP, Heads, LANES, Lanes, ROUNDER};
use crate::Isa;
use crate::vector::{Routine, Vector};

/// What a query's shares of the values add up to. With their rounding it stays below 2^16.
const WHOLE: f32 = 32_000.0;
const MAX_TOKENS: usize = 1 << 15;
/// A share is at least 2 to this power of the largest, far from the slow subnormal numbers.
const LOWEST_POWER: f32 = -40.0;
/// `2^f` on -1/2..1/2 within 0.23%, highest power first.
const POWER: [f32; 3] = [0.24, 0.7026, 1.0];

/// Adds the mixed values to `output`, for those tokens of `chain` that lie in `tiles[own]`.
/// `chain` counts tokens from the start of `tiles`.
pub fn attend(isa: Isa, tiles: &[Heads], own: usize, chain: Range<usize>, output: &mut [Lanes]) {
    assert!(!chain.is_empty() && chain.len() <= MAX_TOKENS);
    let shape = (output.len(), tiles[own].head_width);
    let read = &tiles[chain.start / LANES..chain.end.div_ceil(LANES)];
    assert!((read.iter().chain([&tiles[own]])).all(|t| (t.values.len(), t.head_width) == shape));
    let (base, first) = (chain.start / LANES * LANES, own * LANES);
    isa.run(Attention {
        tiles: read,
        keys: chain.start - base..chain.end - base,
        own: &tiles[own],
        lanes: chain.start.saturating_sub(first)..chain.end.saturating_sub(first),
        output,
    });
}

struct Attention<'a> {
    tiles: &'a [Heads],
    keys: Range<usize>,
    own: &'a Heads,
    /// Those of `own` that belong to the chain.
    lanes: Range<usize>,
    output: &'a mut [Lanes],
}

impl Routine for Attention<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(mut self) {
        // SAFETY: `attend` checked that the tiles and the output have one shape.
        unsafe {
            let mut scores = vec![[V::splat(0); 2]; self.keys.end.next_multiple_of(GROUP)];
            for head in 0..self.own.units.len() {
                for lane in (0..LANES).step_by(2 * V::LANES) {
                    if lane < self.lanes.end && self.lanes.start < lane + 2 * V::LANES {
                        let largest = self.score::<V, COLUMNS>(head, lane, &mut scores);
                        let units = self.share(head, lane, largest, &mut scores);
                        self.mix::<V, COLUMNS>(head, lane, units, &scores);
                    }
                }
            }
        }
    }
}

impl Attention<'_> {
    /// Writes each key's scores, in the queries' units, and returns the largest.
    #[inline(always)]
    unsafe fn score<V: Vector, const COLUMNS: usize>(
        &self,
        head: usize,
        lane: usize,
        scores: &mut [[V; 2]],
    ) -> [V; 2] {
        unsafe {
            let words = self.own.head_width / 2;
            let queries = &self.own.queries[head * words..][..words];
            let mut largest = [V::float(f32::MIN); 2];
            let start = self.keys.start / COLUMNS * COLUMNS;
            let groups = scores[start..self.keys.end.next_multiple_of(COLUMNS)]
                .as_chunks_mut::<COLUMNS>()
                .0;
            for (first, scores) in (start..).step_by(COLUMNS).zip(groups) {
                let (tile, at) = (&self.tiles[first / LANES], first % LANES);
                let mut sums = [[V::splat(0); 2]; COLUMNS];
                for (x, keys) in queries.iter().zip(&tile.keys[head * words..]) {
                    let x = read(x.0.as_ptr().add(lane));
                    add_dots(&mut sums, x, keys.0.as_ptr().add(at), 1);
                }
                let units = &tile.units[head][1].0[at..at + COLUMNS];
                for (column, [a, b]) in sums.into_iter().enumerate() {
                    let unit = V::float(units[column]);
                    let x = [
                        a.ints_to_floats().times(unit),
                        b.ints_to_floats().times(unit),
                    ];
                    scores[column] = x;
                    if self.keys.contains(&(first + column)) {
                        largest = [largest[0].max_floats(x[0]), largest[1].max_floats(x[1])];
                    }
                }
            }
            largest
        }
    }

    /// Replaces the scores by the shares of the values, two keys to a word in the place of the
    /// even one. Returns what 1 stands for in the mixed values, or 0 for another chain's token.
    #[inline(always)]
    unsafe fn share<V: Vector>(
        &self,
        head: usize,
        lane: usize,
        largest: [V; 2],
        scores: &mut [[V; 2]],
    ) -> [V; 2] {
        unsafe {
            let Range { start, end } = self.keys;
            let slope = V::float(LOG2_E / (self.own.head_width as f32).sqrt());
            let units = load::<V>(&self.own.units[head][0], lane);
            let slopes = [units[0].times(slope), units[1].times(slope)];
            let (mut totals, mut weighted) = ([V::splat(0); 2], [V::splat(0); 2]);
            for (first, tile) in (0..).step_by(LANES).zip(self.tiles) {
                let keys = start.max(first)..end.min(first + LANES);
                let units = &tile.units[head][2].0[keys.start - first..];
                for (x, &unit) in scores[keys].iter_mut().zip(units) {
                    for half in 0..2 {
                        let share = exp2(x[half].sub_floats(largest[half]).times(slopes[half]));
                        // Each key's values have a unit of their own, which its share takes on.
                        x[half] = share.times(V::float(unit));
                        totals[half] = totals[half].plus(share);
                        weighted[half] = weighted[half].plus(x[half]);
                    }
                }
            }

            let mut sums = [Lanes([1.0; LANES]); 2];
            store(totals, &mut sums[0], lane);
            store(weighted, &mut sums[1], lane);
            let (mut scales, mut units) = (Lanes::default(), Lanes::default());
            for i in lane..lane + 2 * V::LANES {
                scales.0[i] = WHOLE / sums[1][i];
                let unit = 1.0 / (scales[i] * sums[0][i]);
                units.0[i] = if self.lanes.contains(&i) { unit } else { 0.0 };
            }
            let scales = load::<V>(&scales, lane);
            scores[start & !1..start].fill([V::splat(0); 2]);
            scores[end..end.next_multiple_of(2)].fill([V::splat(0); 2]);
            // The second rounder cancels the first one's high bits. Both are even, so that a tie
            // rounds the same way in either half of a word.
            let rounders = [ROUNDER, ROUNDER - (ROUNDER.to_bits() >> 16) as f32];
            for [low, high] in &mut scores.as_chunks_mut().0[start / 2..end.div_ceil(2)] {
                for half in 0..2 {
                    let a = low[half].mul_add(scales[half], V::float(rounders[0]));
                    let b = high[half].mul_add(scales[half], V::float(rounders[1]));
                    low[half] = a.add_ints(b.shift_left(16));
                }
            }
            load(&units, lane)
        }
    }

    #[inline(always)]
    unsafe fn mix<V: Vector, const COLUMNS: usize>(
        &mut self,
        head: usize,
        lane: usize,
        units: [V; 2],
        shares: &[[V; 2]],
    ) {
        const PAIRS: usize = LANES / 2;
        let (width, shares) = (self.own.head_width, shares.as_chunks::<2>().0);
        let (start, end) = (self.keys.start / 2, self.keys.end.div_ceil(2));
        for feature in (head * width..(head + 1) * width).step_by(COLUMNS) {
            unsafe {
                let mut sums = [[V::splat(0); 2]; COLUMNS];
                for (first, tile) in (0..).step_by(PAIRS).zip(self.tiles) {
                    let pairs = start.max(first)..end.min(first + PAIRS);
                    let values = tile.values.as_ptr().add(feature).cast::<u32>();
                    let values = values.add(pairs.start - first);
                    for (pair, [x, _]) in shares[pairs].iter().enumerate() {
                        add_dots(&mut sums, *x, values.add(pair), PAIRS);
                    }
                }
                for (sums, output) in sums.into_iter().zip(&mut self.output[feature..][..COLUMNS]) {
                    let mut x = load::<V>(output, lane);
                    for half in 0..2 {
                        x[half] = sums[half].ints_to_floats().mul_add(units[half], x[half]);
                    }
                    store(x, output, lane);
                }
            }
        }
    }
}

/// Adds the products of `x` with a word for each column, which lie `apart` from `words` on.
#[inline(always)]
unsafe fn add_dots<V: Vector, const COLUMNS: usize>(
    sums: &mut [[V; 2]; COLUMNS],
    x: [V; 2],
    words: *const u32,
    apart: usize,
) {
    for (column, [a, b]) in sums.iter_mut().enumerate() {
        unsafe {
            let z = V::splat(*words.add(column * apart));
            (*a, *b) = (a.add_short_dot(x[0], z), b.add_short_dot(x[1], z));
        }
    }
}

/// For powers that are not positive.
#[inline(always)]
unsafe fn exp2<V: Vector>(power: V) -> V {
    unsafe {
        let power = power.max_floats(V::float(LOWEST_POWER));
        let whole = power.plus(V::float(ROUNDER));
        let fraction = power.sub_floats(whole.sub_floats(V::float(ROUNDER)));
        let value = V::float(POWER[0]).mul_add(fraction, V::float(POWER[1]));
        (value.mul_add(fraction, V::float(POWER[2]))).add_ints(whole.shift_to_exponent())
    }
}
