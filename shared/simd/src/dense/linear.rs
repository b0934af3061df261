//! A linear layer in 8-bit or 16-bit integers.

use rayon::prelude::*;

use super::shorts::MAX_WIDTH;
use super::{GROUP, Integers, LANES, Lanes, Rounded, TRAILER, Words};
use super::{byte_product, bytes, short_product};
use crate::Isa;

/// Outputs that a thread takes through every tile, while their weights stay in its cache.
const BLOCK: usize = LANES;

/// A view of weights and biases that [`Linear::pack`] wrote. Their layout is the same everywhere.
#[derive(Clone, Copy)]
pub struct Linear<'a> {
    integers: Integers,
    /// What is subtracted from each input before it is rounded to a byte.
    centre: &'a [f32],
    packed: &'a [Words],
    /// Lines in a group.
    lines: usize,
}

fn lines(integers: Integers, inputs: usize) -> usize {
    TRAILER
        + match integers {
            Integers::Bytes => byte_product::lines(inputs),
            Integers::Shorts => inputs / 2,
        }
}

fn centre_size(integers: Integers, inputs: usize) -> usize {
    if integers == Integers::Bytes {
        inputs
    } else {
        0
    }
}

impl<'a> Linear<'a> {
    /// The words that a layer packs to. Inputs and outputs are multiples of [`GROUP`].
    pub fn size(integers: Integers, inputs: usize, outputs: usize) -> usize {
        assert!(inputs.is_multiple_of(GROUP) && outputs.is_multiple_of(GROUP));
        assert!(inputs <= MAX_WIDTH);
        centre_size(integers, inputs) + lines(integers, inputs) * outputs
    }

    /// `weights` has a row of little-endian floats for each bias, as a file holds them. Bytes are
    /// the more exact the nearer the inputs lie to `centre`; shorts do without it.
    pub fn pack(
        isa: Isa,
        integers: Integers,
        weights: &[[u8; 4]],
        biases: &[f32],
        centre: Option<&[f32]>,
        packed: &mut [u32],
    ) {
        let inputs = weights.len() / biases.len();
        assert_eq!(packed.len(), Self::size(integers, inputs, biases.len()));
        let (head, packed) = packed.split_at_mut(centre_size(integers, inputs));
        for (input, word) in head.iter_mut().enumerate() {
            *word = centre.map_or(0, |centre| centre[input].to_bits());
        }
        let rows = match integers {
            Integers::Bytes => LANES,
            Integers::Shorts => GROUP,
        };
        let parts = packed.par_chunks_mut(lines(integers, inputs) * rows);
        let sources = (weights.par_chunks(inputs * rows)).zip(biases.par_chunks(rows));
        parts.zip(sources).for_each(|(part, (rows, biases))| {
            let (part, centre) = (part.as_chunks_mut().0, bytemuck::cast_slice(head));
            match integers {
                Integers::Bytes => byte_product::pack(isa, rows, biases, centre, part),
                Integers::Shorts => isa.vectorise(
                    #[inline(always)]
                    || short_product::pack_group(rows, biases, part),
                ),
            }
        });
    }

    pub fn new(integers: Integers, packed: &'a [u32], inputs: usize) -> Self {
        let (centre, packed) = packed.split_at(centre_size(integers, inputs).min(packed.len()));
        let lines = lines(integers, inputs);
        assert!(packed.len().is_multiple_of(lines * GROUP));
        Self {
            integers,
            centre: bytemuck::cast_slice(centre),
            packed: packed.as_chunks().0,
            lines,
        }
    }

    /// Makes a tile ready for this layer and its like. What it leaves in `tile` has no meaning.
    pub fn round(self, isa: Isa, tile: &mut [Lanes], rounded: &mut Rounded) {
        assert_eq!(lines(self.integers, tile.len()), self.lines);
        match self.integers {
            Integers::Bytes => isa.run(bytes::Round {
                tile,
                centre: Some(self.centre),
                rounded,
            }),
            Integers::Shorts => rounded.set_shorts(isa, tile),
        }
    }

    /// Computes the layer for each tile, on the current rayon pool. `finish` gets a few outputs at
    /// a time, while they are in the cache, and their place in the tile's slice.
    pub fn apply<'t>(
        self,
        isa: Isa,
        tiles: impl IntoIterator<Item = (&'t Rounded, &'t mut [Lanes])>,
        finish: impl Fn(&[Lanes], &mut [Lanes]) + Sync,
    ) {
        let blocks = self.packed.chunks(self.lines * BLOCK / GROUP);
        let mut blocks: Vec<_> = blocks.map(|weights| (weights, Vec::new())).collect();
        for (input, output) in tiles {
            assert_eq!(output.len() / GROUP * self.lines, self.packed.len());
            for ((_, parts), part) in blocks.iter_mut().zip(output.chunks_mut(BLOCK)) {
                parts.push((input, part));
            }
        }
        blocks.into_par_iter().for_each(|(weights, parts)| {
            let mut output = [Lanes::default(); GROUP];
            for (input, part) in parts {
                for (group, place) in weights.chunks(self.lines).zip(part.chunks_mut(GROUP)) {
                    self.multiply(isa, input, group, &mut output);
                    finish(&output, place);
                }
            }
        });
    }

    fn multiply(self, isa: Isa, input: &Rounded, group: &[Words], output: &mut [Lanes; GROUP]) {
        match self.integers {
            Integers::Bytes => isa.run(byte_product::Product {
                input,
                group,
                output,
            }),
            Integers::Shorts => isa.run(short_product::Product {
                input,
                group,
                paired: isa.favours_additions(),
                output,
            }),
        }
    }
}
