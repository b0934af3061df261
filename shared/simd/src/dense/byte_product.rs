//! The weights of an 8-bit linear layer, and their product with a tile.
//!
//! In a group, each span's lines follow one with the two shorts that cancel the activations'
//! offset in that span. Last come the rows' units, the same for whole rows, and the biases.

use super::bytes::{OFFSET, Round, SPAN, spans};
use super::dots::{self, Group};
use super::pair::{Floats, load, store};
use super::{AHEAD, GROUP, LANES, Lanes, Rounded, TRAILER, Words, hadamard};
use crate::Isa;
use crate::layout::Line;
use crate::vector::{Routine, Vector};

type Span = [Words; 1 + SPAN];

/// Before the trailer.
pub(super) fn lines(inputs: usize) -> usize {
    spans(inputs) * (1 + SPAN)
}

/// Packs up to a tile's worth of rows, a multiple of [`GROUP`].
pub(super) fn pack(
    isa: Isa,
    rows: &[[u8; 4]],
    biases: &[f32],
    centre: &[f32],
    groups: &mut [Words],
) {
    let inputs = rows.len() / biases.len();
    let (mut tile, mut rounded) = (vec![Lanes::default(); inputs], Rounded::default());
    // In pieces that stay in the cache while every row visits them.
    for (first, piece) in (0..).step_by(LANES).zip(tile.chunks_mut(LANES)) {
        for (lane, row) in rows.chunks(inputs).enumerate() {
            for (feature, &value) in piece.iter_mut().zip(&row[first..]) {
                feature.0[lane] = f32::from_le_bytes(value);
            }
        }
    }
    // The biases take back what the centre takes from the inputs.
    let mut at_centre = Lanes::default();
    isa.vectorise(
        #[inline(always)]
        || {
            for (x, &centre) in tile.iter().zip(centre) {
                at_centre = Lanes::from_fn(|i| x[i].mul_add(centre, at_centre[i]));
            }
        },
    );
    isa.run(Round {
        tile: &mut tile,
        centre: None,
        rounded: &mut rounded,
    });
    let gain = hadamard::block_size(inputs) as f32;
    let groups = groups.chunks_mut(lines(inputs) + TRAILER);
    for (first, group) in (0..).step_by(GROUP).zip(groups) {
        let (spans, trailer) = group.split_at_mut(lines(inputs));
        let totals = isa.vectorise(
            #[inline(always)]
            || fill(spans.as_chunks_mut().0, &rounded.words, first),
        );
        trailer[0] = std::array::from_fn(|i| (rounded.units[first + i] / gain).to_bits());
        trailer[1] = totals.map(i32::cast_unsigned);
        trailer[2] = std::array::from_fn(|i| (biases[first + i] + at_centre[first + i]).to_bits());
    }
}

/// Copies the group from lane `first`, and returns what cancels the offset in each whole row.
#[inline(always)]
fn fill(spans: &mut [Span], words: &[Line], first: usize) -> [i32; GROUP] {
    let mut totals = [0; GROUP];
    for ([starts, lines @ ..], words) in spans.iter_mut().zip(words.chunks(SPAN)) {
        let (mut low, mut high) = ([0; GROUP], [0; GROUP]);
        for (line, words) in lines.iter_mut().zip(words) {
            line.copy_from_slice(&words.0[first..first + GROUP]);
            for i in 0..GROUP {
                let byte = |shift: u32| i32::from((line[i] >> shift) as i8);
                low[i] -= OFFSET * (byte(0) + byte(8));
                high[i] -= OFFSET * (byte(16) + byte(24));
            }
        }
        for i in 0..GROUP {
            starts[i] = low[i] as u32 & 0xFFFF | (high[i] as u32) << 16;
            totals[i] += low[i] + high[i];
        }
    }
    totals
}

pub(super) struct Product<'a> {
    pub input: &'a Rounded,
    pub group: &'a [Words],
    pub output: &'a mut [Lanes; GROUP],
}

impl Routine for Product<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let Self { input, output, .. } = self;
        let (weights, [units, starts, biases]) = self.group.as_chunks() else {
            panic!("the layer has other integers");
        };
        let words = input.words.as_chunks().0;
        assert_eq!(words.len(), weights.len(), "the layer has other inputs");
        // SAFETY: two vectors from each `lane` lie within a line.
        unsafe {
            // Until the last step, the output holds integers.
            if V::NARROW_DOT {
                narrow::<V, COLUMNS>(words, weights, output);
            } else {
                wide::<V, COLUMNS>(words, weights, starts, output);
            }
            for (column, output) in output.iter_mut().enumerate() {
                let (unit, bias) = (V::splat(units[column]), V::splat(biases[column]));
                for lane in (0..LANES).step_by(2 * V::LANES) {
                    let (mut sums, own) = (load::<V>(output, lane), load::<V>(&input.units, lane));
                    for (sum, own) in sums.iter_mut().zip(own) {
                        *sum = sum.ints_to_floats().times(own).mul_add(unit, bias);
                    }
                    store(sums, output, lane);
                }
            }
        }
    }
}

/// Sums each span in shorts, which wrap on the way and end exact.
#[inline(always)]
unsafe fn narrow<V: Vector, const COLUMNS: usize>(
    words: &[[Line; SPAN]],
    weights: &[Span],
    output: &mut [Lanes; GROUP],
) {
    unsafe {
        let (across, down) = (GROUP / COLUMNS, LANES / (2 * V::LANES));
        // Unrolled, the loop over the parts would outgrow the cache of decoded instructions.
        let parts = std::hint::black_box(across * down);
        output.fill(Lanes::default());
        for (words, span) in words.iter().zip(weights) {
            prefetch::<V>(span);
            for part in 0..parts {
                let (lane, first) = (part / across % down * 2 * V::LANES, part % across * COLUMNS);
                let mut sums = [[V::splat(0); 2]; COLUMNS];
                for (column, halves) in sums.iter_mut().enumerate() {
                    *halves = [V::splat(span[0][first + column]); 2];
                }
                add_span(&mut sums, words, lane, span, first);
                for (halves, output) in sums.into_iter().zip(&mut output[first..][..COLUMNS]) {
                    let mut totals = load::<V>(output, lane);
                    for (total, shorts) in totals.iter_mut().zip(halves) {
                        *total = total.add_short_dot(shorts, V::splat(0x0001_0001));
                    }
                    store(totals, output, lane);
                }
            }
        }
    }
}

/// Sums whole rows in registers.
#[inline(always)]
unsafe fn wide<V: Vector, const COLUMNS: usize>(
    words: &[[Line; SPAN]],
    weights: &[Span],
    starts: &Words,
    output: &mut [Lanes; GROUP],
) {
    unsafe {
        for lane in (0..LANES).step_by(2 * V::LANES) {
            for first in (0..GROUP).step_by(COLUMNS) {
                let mut sums = [[V::splat(0); 2]; COLUMNS];
                if !V::SIGNED_DOT {
                    for (column, halves) in sums.iter_mut().enumerate() {
                        *halves = [V::splat(starts[first + column]); 2];
                    }
                }
                for (words, span) in words.iter().zip(weights) {
                    prefetch::<V>(span);
                    add_span(&mut sums, words, lane, span, first);
                }
                for (halves, output) in sums.into_iter().zip(&mut output[first..]) {
                    store(halves, output, lane);
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn prefetch<V: Vector>(span: &Span) {
    let words = span.as_flattened();
    unsafe { dots::prefetch::<V>(words.as_ptr().wrapping_add(AHEAD), words.len()) };
}

#[inline(always)]
unsafe fn add_span<V: Vector, const COLUMNS: usize>(
    sums: &mut [[V; 2]; COLUMNS],
    words: &[Line; SPAN],
    lane: usize,
    span: &Span,
    first: usize,
) {
    let (x, z) = (
        words.as_ptr().cast::<u32>(),
        span[1..].as_ptr().cast::<u32>(),
    );
    unsafe { dots::add::<V, Group<true>, SPAN, COLUMNS>(sums, x.add(lane), z.add(first)) }
}
