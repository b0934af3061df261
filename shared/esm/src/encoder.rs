//! The transformer's forward pass over one window of a chain.

use std::ops::Range;

use base::Monitor;
use rayon::prelude::*;
use simd::Isa;
use simd::dense::{LANES, Lanes, Linear, Rounded};

use crate::attention::{Context, Rotation};
use crate::pointwise::{activate, add, normalise};
use crate::weights::{Layer, Norm, View};
use crate::windows::windows;
use crate::{Error, Shape, Weights};

/// The residues' tokens, which follow the four special ones.
const LETTERS: &[u8] = b"LAGVSERTIDPKQNFYMHWCXBUZO";
const START: usize = 0;
const PADDING: usize = 1;
const END: usize = 2;
const UNKNOWN: usize = 3;

/// Training zeroed 12% of the tokens, so ESM-2 scales them by as much when none is masked.
const KEPT_IN_TRAINING: f32 = 0.88;

fn token(residue: u8) -> usize {
    let place = LETTERS
        .iter()
        .position(|&l| l == residue.to_ascii_uppercase());
    place.map_or(UNKNOWN, |place| UNKNOWN + 1 + place)
}

impl Weights {
    /// Hands `each` the vectors of a stretch of residues at a time, in order. A residue's vector is
    /// the outputs of the given layers, which rise from 1, each through the model's last norm.
    pub fn encode(
        &self,
        sequence: &[u8],
        layers: &[usize],
        monitor: &dyn Monitor,
        mut each: impl FnMut(&[f32]),
    ) -> Result<(), Error> {
        let (isa, view, shape) = (Isa::current()?, self.view(), self.shape());
        let depth = shape.depth(layers)?;
        let (steps, mut done) = (windows(sequence.len()).count() * depth, 0);
        for window in windows(sequence.len()) {
            let mut pass = Pass::new(isa, shape, &view, &sequence[window.read.clone()]);
            let first = 1 + window.kept.start - window.read.start;
            let mut vectors = vec![0.0; window.kept.len() * layers.len() * shape.width];
            for (layer, number) in view.layers[..depth].iter().zip(1..) {
                if monitor.cancelled() {
                    return Err(Error::Cancelled);
                }
                pass.attend(layer);
                pass.feed_forward(layer);
                if let Ok(place) = layers.binary_search(&number) {
                    let rows = vectors.chunks_mut(layers.len() * shape.width);
                    let rows = rows.map(|row| &mut row[place * shape.width..]);
                    pass.read(view.last_norm, first..first + window.kept.len(), rows);
                }
                done += 1;
                monitor.progress(done as f64 / steps as f64);
            }
            if !vectors.iter().all(|value| value.is_finite()) {
                return Err(Error::NotFinite);
            }
            each(&vectors);
        }
        Ok(())
    }
}

struct Pass {
    isa: Isa,
    shape: Shape,
    tokens: usize,
    tiles: Vec<Tile>,
}

/// The activations of 32 tokens.
struct Tile {
    state: Vec<Lanes>,
    /// What a block is about to read from the state, or to add to it.
    scratch: Vec<Lanes>,
    /// The input of the next linear layer.
    rounded: Rounded,
    /// Queries, keys and values, or the inside of a feed-forward block.
    inner: Vec<Lanes>,
    rotation: Rotation,
}

impl Pass {
    fn new(isa: Isa, shape: Shape, view: &View, residues: &[u8]) -> Self {
        let residues = residues.iter().map(|&residue| token(residue));
        let tokens: Vec<_> = [START].into_iter().chain(residues).chain([END]).collect();
        let tile = |(index, tokens): (usize, &[usize])| {
            let row = |lane| tokens.get(lane).unwrap_or(&PADDING) * shape.width;
            let feature = |f| Lanes::from_fn(|lane| view.tokens[row(lane) + f] * KEPT_IN_TRAINING);
            Tile {
                state: (0..shape.width).map(feature).collect(),
                scratch: vec![Lanes::default(); shape.width],
                rounded: Rounded::default(),
                inner: vec![Lanes::default(); shape.inner.max(3 * shape.width)],
                rotation: Rotation::new(view.frequencies, index * LANES),
            }
        };
        Self {
            isa,
            shape,
            tokens: tokens.len(),
            tiles: tokens.par_chunks(LANES).enumerate().map(tile).collect(),
        }
    }

    fn attend(&mut self, layer: &Layer) {
        let (isa, width) = (self.isa, self.shape.width);
        self.open_block(layer.attention_norm);
        for (index, linear) in layer.attention_in.into_iter().enumerate() {
            self.fill_inner(linear, index * width..(index + 1) * width);
        }
        (self.tiles.par_iter_mut())
            .for_each(|tile| tile.rotation.apply(isa, &mut tile.inner[..2 * width]));
        let (offers, asks): (_, Vec<_>) = (self.tiles.iter_mut())
            .map(|tile| {
                let (queries, offer) = tile.inner.split_at(width);
                let ask = (queries, &mut tile.scratch, &mut tile.rounded);
                (offer.split_at(width), ask)
            })
            .unzip();
        let context = Context {
            tiles: offers,
            tokens: self.tokens,
            head_width: self.shape.head_width(),
        };
        asks.into_par_iter().for_each(|(queries, mixed, rounded)| {
            context.attend(isa, queries, mixed);
            rounded.set(isa, mixed);
        });
        self.close_block(layer.attention_out);
    }

    fn feed_forward(&mut self, layer: &Layer) {
        let (isa, inner) = (self.isa, self.shape.inner);
        self.open_block(layer.feed_norm);
        self.fill_inner(layer.feed_in, 0..inner);
        self.tiles.par_iter_mut().for_each(|tile| {
            activate(isa, &mut tile.inner[..inner]);
            tile.rounded.set(isa, &tile.inner[..inner]);
        });
        self.close_block(layer.feed_out);
    }

    fn open_block(&mut self, norm: Norm) {
        self.tiles.par_iter_mut().for_each(|tile| {
            normalise(self.isa, norm, &tile.state, &mut tile.scratch);
            tile.rounded.set(self.isa, &tile.scratch);
        });
    }

    fn fill_inner(&mut self, linear: Linear, features: Range<usize>) {
        let tiles = self.tiles.iter_mut();
        let tiles = tiles.map(|tile| (&tile.rounded, &mut tile.inner[features.clone()]));
        linear.apply(self.isa, tiles);
    }

    fn close_block(&mut self, linear: Linear) {
        let tiles = self.tiles.iter_mut();
        linear.apply(self.isa, tiles.map(|t| (&t.rounded, &mut t.scratch[..])));
        (self.tiles.par_iter_mut()).for_each(|tile| add(self.isa, &mut tile.state, &tile.scratch));
    }

    /// Writes the state of each of these tokens to the start of its row.
    fn read<'a>(
        &mut self,
        norm: Norm,
        tokens: Range<usize>,
        rows: impl Iterator<Item = &'a mut [f32]>,
    ) {
        (self.tiles.par_iter_mut())
            .for_each(|tile| normalise(self.isa, norm, &tile.state, &mut tile.scratch));
        for (token, row) in tokens.zip(rows) {
            for (value, feature) in row.iter_mut().zip(&self.tiles[token / LANES].scratch) {
                *value = feature[token % LANES];
            }
        }
    }
}
