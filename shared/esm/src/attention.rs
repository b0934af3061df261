//! Self-attention within each chain of a pass.

use std::ops::Range;

use simd::Isa;
use simd::dense::{self, GROUP, Heads, LANES, Lanes, Strided};

use crate::Precision;

/// Each tile's queries, keys and values.
pub(crate) enum Projections {
    Floats(Vec<Vec<Lanes>>),
    Shorts(Vec<Heads>),
}

/// One tile's place in [`Projections`].
pub(crate) enum Slot<'a> {
    Floats(&'a mut Vec<Lanes>),
    Shorts(&'a mut Heads),
}

impl Slot<'_> {
    pub fn set(&mut self, isa: Isa, tile: &[Lanes], head_width: usize) {
        match self {
            Self::Floats(floats) => tile.clone_into(floats),
            Self::Shorts(heads) => heads.set(isa, tile, head_width),
        }
    }
}

impl Projections {
    pub fn new(precision: Precision, tiles: usize) -> Self {
        match precision {
            Precision::Eight => Self::Shorts((0..tiles).map(|_| Heads::default()).collect()),
            Precision::Sixteen => Self::Floats(vec![Vec::new(); tiles]),
        }
    }

    pub fn slots(&mut self) -> Vec<Slot<'_>> {
        match self {
            Self::Floats(tiles) => tiles.iter_mut().map(Slot::Floats).collect(),
            Self::Shorts(tiles) => tiles.iter_mut().map(Slot::Shorts).collect(),
        }
    }

    /// Mixes the values for the tile `own`, whose tokens belong to `chains`.
    pub fn attend(
        &self,
        isa: Isa,
        head_width: usize,
        own: usize,
        chains: &[Range<usize>],
        output: &mut [Lanes],
    ) {
        output.fill(Lanes::default());
        for chain in chains.iter().cloned() {
            match self {
                Self::Floats(tiles) => attend(isa, head_width, tiles, own, chain, output),
                Self::Shorts(tiles) => dense::attend(isa, tiles, own, chain, output),
            }
        }
    }
}

/// As [`dense::attend`], in single precision.
fn attend(
    isa: Isa,
    head_width: usize,
    tiles: &[Vec<Lanes>],
    own: usize,
    chain: Range<usize>,
    output: &mut [Lanes],
) {
    let width = output.len();
    // The part of some tokens that lies in each tile: the tile, the first lane, and how many.
    let pieces = |tokens: Range<usize>| {
        (tokens.start / LANES..tokens.end.div_ceil(LANES)).map(move |index| {
            let first = tokens.start.max(index * LANES);
            let count = tokens.end.min((index + 1) * LANES) - first;
            (&tiles[index], first % LANES, count)
        })
    };
    let scored = chain.start / GROUP * GROUP..chain.end.next_multiple_of(GROUP);
    let mut scores = vec![Lanes::default(); scored.len()];
    let mut mixed = vec![Lanes::default(); head_width];
    let is_own: [bool; LANES] = std::array::from_fn(|lane| chain.contains(&(own * LANES + lane)));
    for (head, output) in output.chunks_mut(head_width).enumerate() {
        let part = |kind| kind * width + head * head_width..kind * width + (head + 1) * head_width;
        scores.fill(Lanes::default());
        let mut rest = &mut scores[..];
        for (tile, lane, count) in pieces(scored.clone()) {
            let keys = Strided::of(&tile[part(1)], lane);
            let scores = rest.split_off_mut(..count).expect("the pieces add up");
            dense::add_products(isa, &tiles[own][part(0)], keys, scores);
        }
        let shares = &mut scores[chain.start - scored.start..][..chain.len()];
        let totals = dense::exponentiate(isa, shares, 1.0 / (head_width as f64).sqrt());
        mixed.fill(Lanes::default());
        let mut rest = &*shares;
        for (tile, lane, count) in pieces(chain.clone()) {
            let values = Strided::of(&tile[part(2)], lane).transposed();
            let shares = rest.split_off(..count).expect("the pieces add up");
            dense::add_products(isa, shares, values, &mut mixed);
        }
        isa.vectorise(
            #[inline(always)]
            || {
                let scale = Lanes::from_fn(|i| 1.0 / totals[i]);
                for (y, x) in output.iter_mut().zip(&mixed) {
                    // Keeps the compiler from vectorising across the features, by gathers.
                    let (old, x) = (*y, *std::hint::black_box(x));
                    *y = Lanes::from_fn(|i| if is_own[i] { x[i] * scale[i] } else { old[i] });
                }
            },
        );
    }
}
