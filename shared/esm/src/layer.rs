//! One layer of the transformer, on a few tiles.

use std::ops::Range;

use rayon::prelude::*;
use simd::Isa;
use simd::dense::{Lanes, Linear, Rounded};

use crate::attention::{Projections, Slot};
use crate::pointwise::{activate, add, normalise};
use crate::rotary::Rotation;
use crate::weights::{Layer, Norm};
use crate::{Precision, Shape};

/// 32 tokens of a pass.
pub(crate) struct Tile {
    pub index: usize,
    pub state: Vec<Lanes>,
    pub rotation: Rotation,
    /// The tokens of each chain that has some here.
    pub chains: Vec<Range<usize>>,
}

/// What a tile needs only while a thread works on it.
pub(crate) struct Scratch {
    pub values: Vec<Lanes>,
    /// The input of the next linear layer.
    pub rounded: Rounded,
}

/// The inputs of the linear layers.
#[derive(Clone, Copy)]
pub(crate) enum Input {
    Attention,
    Mixed,
    Feed,
    Activated,
}

pub(crate) struct Step<'a> {
    pub isa: Isa,
    pub shape: Shape,
    pub precision: Precision,
    pub layer: &'a Layer<'a>,
    pub watch: &'a (dyn Fn(Input, &[Lanes]) + Sync),
}

impl Step<'_> {
    /// Computes the queries, keys and values.
    pub fn project(&self, tiles: &[Tile], scratch: &mut [Scratch], slots: &mut [Slot]) {
        let (isa, width, linears) = (self.isa, self.shape.width, self.layer.attention_in);
        self.open(self.layer.attention_norm, Input::Attention, tiles, scratch);
        for (kind, linear) in linears.into_iter().enumerate() {
            let own = kind * width..(kind + 1) * width;
            let parts = (scratch.iter_mut()).map(|s| (&s.rounded, &mut s.values[own.clone()]));
            linear.apply(isa, parts, |from, to| to.copy_from_slice(from));
        }
        let tiles = (tiles, scratch, slots).into_par_iter();
        tiles.for_each(|(tile, Scratch { values, .. }, slot)| {
            tile.rotation.apply(isa, &mut values[..2 * width]);
            slot.set(isa, &values[..3 * width], self.shape.head_width());
        });
    }

    pub fn attend(&self, projections: &Projections, tiles: &mut [Tile], scratch: &mut [Scratch]) {
        let (width, head_width) = (self.shape.width, self.shape.head_width());
        (tiles.par_iter().zip(&mut *scratch)).for_each(|(tile, scratch)| {
            let mixed = &mut scratch.values[..width];
            projections.attend(self.isa, head_width, tile.index, &tile.chains, mixed);
            self.round(Input::Mixed, scratch);
        });
        self.close(self.layer.attention_out, tiles, scratch);
    }

    pub fn feed_forward(&self, tiles: &mut [Tile], scratch: &mut [Scratch]) {
        let (isa, inner) = (self.isa, self.shape.inner);
        self.open(self.layer.feed_norm, Input::Feed, tiles, scratch);
        let parts = (scratch.iter_mut()).map(|s| (&s.rounded, &mut s.values[..inner]));
        let activate = |from: &[Lanes], to: &mut [Lanes]| activate(isa, self.precision, from, to);
        self.layer.feed_in.apply(isa, parts, activate);
        (scratch.par_iter_mut()).for_each(|scratch| self.round(Input::Activated, scratch));
        self.close(self.layer.feed_out, tiles, scratch);
    }

    /// Begins a block: each tile's state, through `norm`, is the input.
    fn open(&self, norm: Norm, input: Input, tiles: &[Tile], scratch: &mut [Scratch]) {
        (tiles, scratch)
            .into_par_iter()
            .for_each(|(tile, scratch)| {
                normalise(self.isa, norm, &tile.state, &mut scratch.values);
                self.round(input, scratch);
            });
    }

    /// Ends a block: adds the outputs of `linear` to each tile's state.
    fn close(&self, linear: Linear, tiles: &mut [Tile], scratch: &[Scratch]) {
        let parts = (scratch.iter().zip(tiles)).map(|(s, tile)| (&s.rounded, &mut tile.state[..]));
        linear.apply(self.isa, parts, |terms, sums| add(self.isa, sums, terms));
    }

    fn round(&self, input: Input, scratch: &mut Scratch) {
        let (linear, features) = match input {
            Input::Attention => (self.layer.attention_in[0], self.shape.width),
            Input::Mixed => (self.layer.attention_out, self.shape.width),
            Input::Feed => (self.layer.feed_in, self.shape.width),
            Input::Activated => (self.layer.feed_out, self.shape.inner),
        };
        let values = &mut scratch.values[..features];
        (self.watch)(input, values);
        linear.round(self.isa, values, &mut scratch.rounded);
    }
}
