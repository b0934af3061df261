//! Softmax attention with both products in 16-bit integers.
//!
//! Integer sums are exact and the others run in the keys' order, so a token's result does not
//! depend on where in the tiles its chain lies.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use super::dots::{Operands, add_steps, prefetch};
use super::pair::{Floats, load, store};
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
    isa.run(Attention::new(tiles, own, chain, output));
}

/// Of keys in a tile.
const PAIRS: usize = LANES / 2;

struct Keys;

impl Operands for Keys {
    const BYTES: bool = false;
    const STEP: usize = LANES;
    const COLUMN: usize = 1;
}

struct Values;

impl Operands for Values {
    const BYTES: bool = false;
    const STEP: usize = 1;
    const COLUMN: usize = PAIRS;
}

pub(super) struct Attention<'a> {
    tiles: &'a [Heads],
    keys: Range<usize>,
    own: &'a Heads,
    /// Those of `own` that belong to the chain.
    lanes: Range<usize>,
    output: &'a mut [Lanes],
}

impl<'a> Attention<'a> {
    pub fn new(
        tiles: &'a [Heads],
        own: usize,
        chain: Range<usize>,
        output: &'a mut [Lanes],
    ) -> Self {
        assert!(!chain.is_empty() && chain.len() <= MAX_TOKENS);
        let (base, first) = (chain.start / LANES * LANES, own * LANES);
        let (own, tiles) = (&tiles[own], &tiles[base / LANES..chain.end.div_ceil(LANES)]);
        let fits =
            |tile: &Heads| (tile.values.len(), tile.head_width) == (output.len(), own.head_width);
        assert!(fits(own) && tiles.iter().all(fits));
        Self {
            tiles,
            keys: chain.start - base..chain.end - base,
            own,
            lanes: chain.start.saturating_sub(first)..chain.end.saturating_sub(first),
            output,
        }
    }
}

impl Routine for Attention<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        // SAFETY: `new` checked that the tiles and the output have one shape.
        unsafe {
            let mut scores = vec![[V::splat(0); 2]; self.keys.end.next_multiple_of(GROUP)];
            let mut sums = vec![[[V::splat(0); 2]; COLUMNS]; self.own.head_width / COLUMNS];
            for head in 0..self.own.units.len() {
                for lane in (0..LANES).step_by(2 * V::LANES) {
                    if lane < self.lanes.end && self.lanes.start < lane + 2 * V::LANES {
                        let largest = self.score::<V, COLUMNS>(head, lane, &mut scores);
                        let [scales, units] = self.share(head, lane, largest, &mut scores);
                        self.mix(head, scales, &mut scores, &mut sums);
                        let outputs = &mut self.output[head * self.own.head_width..];
                        for (sums, output) in sums.as_flattened().iter().zip(outputs) {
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
            let queries = self.own.queries[head * words..].as_ptr().cast::<u32>();
            let mut largest = [V::float(f32::MIN); 2];
            let start = self.keys.start / COLUMNS * COLUMNS;
            let groups = scores[start..self.keys.end.next_multiple_of(COLUMNS)]
                .as_chunks_mut::<COLUMNS>()
                .0;
            for (first, scores) in (start..).step_by(COLUMNS).zip(groups) {
                let (tile, at) = (&self.tiles[first / LANES], first % LANES);
                let mut sums = [[V::splat(0); 2]; COLUMNS];
                if let Some(next) = self.tiles.get(first / LANES + 1) {
                    // Each group fetches its share of the next tile.
                    let ahead = next.keys.as_ptr().add(head * words).cast::<u32>();
                    prefetch::<V>(ahead.add(at * words), COLUMNS * words);
                }
                let keys = tile.keys.as_ptr().add(head * words).cast::<u32>();
                let (x, z) = (queries.add(lane), keys.add(at));
                add_steps::<V, Keys, COLUMNS>(&mut sums, x, z, words);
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

    /// Replaces the scores by the shares of the values. Returns the scales at which to round them,
    /// and what 1 then stands for in the mixed values: 0 for another chain's token.
    #[inline(always)]
    unsafe fn share<V: Vector>(
        &self,
        head: usize,
        lane: usize,
        largest: [V; 2],
        scores: &mut [[V; 2]],
    ) -> [[V; 2]; 2] {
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
            [load(&scales, lane), load(&units, lane)]
        }
    }

    /// Rounds the shares, a tile of keys at a time, and sums their products with the values.
    #[inline(always)]
    unsafe fn mix<V: Vector, const COLUMNS: usize>(
        &self,
        head: usize,
        scales: [V; 2],
        shares: &mut [[V; 2]],
        sums: &mut [[[V; 2]; COLUMNS]],
    ) {
        // The second rounder cancels the first one's high bits. Both are even, so that a tie
        // rounds the same way in either half of a word.
        let rounders = [ROUNDER, ROUNDER - (ROUNDER.to_bits() >> 16) as f32];
        let (Range { start, end }, features) = (&self.keys, head * self.own.head_width);
        let mut words = [Lanes::default(); PAIRS];
        unsafe {
            shares[start & !1..*start].fill([V::splat(0); 2]);
            shares[*end..end.next_multiple_of(2)].fill([V::splat(0); 2]);
            sums.fill([[V::splat(0); 2]; COLUMNS]);
            for (index, tile) in self.tiles.iter().enumerate() {
                let first = index * PAIRS;
                let pairs = (start / 2).max(first)..end.div_ceil(2).min(first + PAIRS);
                for ([low, high], words) in
                    shares.as_chunks().0[pairs.clone()].iter().zip(&mut words)
                {
                    let mut both = *low;
                    for half in 0..2 {
                        let a = low[half].mul_add(scales[half], V::float(rounders[0]));
                        let b = high[half].mul_add(scales[half], V::float(rounders[1]));
                        both[half] = a.add_ints(b.shift_left(16));
                    }
                    store(both, words, 0);
                }
                let next = self.tiles.get(index + 1).unwrap_or(tile);
                for (group, slot) in sums.iter_mut().enumerate() {
                    let (feature, mut sums) = (features + group * COLUMNS, *slot);
                    prefetch::<V>(next.values.as_ptr().add(feature).cast(), COLUMNS * PAIRS);
                    let values = tile.values.as_ptr().add(feature).cast::<u32>();
                    let (x, z) = (words.as_ptr().cast(), values.add(pairs.start - first));
                    add_steps::<V, Values, COLUMNS>(&mut sums, x, z, pairs.len());
                    *slot = sums;
                }
            }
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
