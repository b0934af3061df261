//! The transformer's forward pass over several chains, whose tokens lie end to end in tiles.
//!
//! A thread takes a few tiles through half a layer at a time, so threads meet only twice a layer:
//! before attention and after the feed-forward block. One that runs out of tiles helps with the
//! others' products.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;
use simd::Isa;
use simd::dense::{LANES, Lanes, Rounded};

use crate::attention::Projections;
use crate::layer::{Input, Scratch, Step, Tile};
use crate::pointwise::normalise;
use crate::rotary::Rotation;
use crate::tokens::{PADDING, tokens};
use crate::weights::{Layer, Norm, View};
use crate::{Precision, Shape};

/// The most tiles that share one reading of the weights.
pub(crate) const TILES_TOGETHER: usize = 4;

/// Training zeroed 12% of the tokens, so ESM-2 scales them by as much when none is masked.
const KEPT_IN_TRAINING: f32 = 0.88;

pub(crate) struct Pass<'a> {
    workspace: &'a Workspace,
    /// Each chain's tokens.
    chains: Vec<Range<usize>>,
    tiles: Vec<Tile>,
    projections: Projections,
}

/// What successive passes share.
pub(crate) struct Workspace {
    isa: Isa,
    shape: Shape,
    precision: Precision,
    spare: Mutex<Vec<Scratch>>,
}

impl<'a> Pass<'a> {
    pub fn new(workspace: &'a Workspace, view: &View, residues: &[&[u8]]) -> Self {
        let (mut all, mut chains, width) = (Vec::new(), Vec::new(), workspace.shape.width);
        for residues in residues {
            let start = all.len();
            all.extend(tokens(residues).enumerate());
            chains.push(start..all.len());
        }
        all.resize(all.len().next_multiple_of(LANES), (0, PADDING));
        let tile = |(index, tokens): (usize, &[(usize, usize)])| {
            let value = |lane: usize, f| view.tokens[tokens[lane].1 * width + f];
            let feature = |f| Lanes::from_fn(|lane| value(lane, f) * KEPT_IN_TRAINING);
            let positions = Lanes::from_fn(|lane| tokens[lane].0 as f32);
            let first = chains.partition_point(|chain| chain.end <= index * LANES);
            let end = chains.partition_point(|chain| chain.start < (index + 1) * LANES);
            Tile {
                index,
                state: (0..width).map(feature).collect(),
                rotation: Rotation::new(view.frequencies, positions),
                chains: chains[first..end].to_vec(),
            }
        };
        let tiles: Vec<_> = all.par_chunks(LANES).enumerate().map(tile).collect();
        Self {
            workspace,
            chains,
            projections: Projections::new(workspace.precision, tiles.len()),
            tiles,
        }
    }

    /// Runs a layer, and shows `watch` each tile of each input.
    pub fn run(&mut self, layer: &Layer, watch: &(dyn Fn(Input, &[Lanes]) + Sync)) {
        let (workspace, threads) = (self.workspace, rayon::current_num_threads());
        let jobs = self.tiles.len().div_ceil(TILES_TOGETHER);
        let together = self.tiles.len().div_ceil(jobs.next_multiple_of(threads));
        let (isa, shape, precision) = (workspace.isa, workspace.shape, workspace.precision);
        let step = Step {
            isa,
            shape,
            precision,
            layer,
            watch,
        };

        let mut slots = self.projections.slots();
        let jobs = (self.tiles.par_chunks(together)).zip(slots.par_chunks_mut(together));
        jobs.with_max_len(1).for_each(|(tiles, slots)| {
            workspace.lend(tiles.len(), |scratch| step.project(tiles, scratch, slots));
        });
        let jobs = self.tiles.par_chunks_mut(together);
        jobs.with_max_len(1).for_each(|tiles| {
            workspace.lend(tiles.len(), |scratch| {
                step.attend(&self.projections, tiles, scratch);
                step.feed_forward(tiles, scratch);
            });
        });
    }

    /// Each token's state through `norm`, as tokens x width.
    pub fn read(&self, norm: Norm) -> Vec<f32> {
        let (isa, width) = (self.workspace.isa, self.workspace.shape.width);
        let mut rows = vec![0.0; self.tiles.len() * LANES * width];
        (rows.par_chunks_mut(LANES * width).zip(&self.tiles)).for_each(|(rows, tile)| {
            let mut features = vec![Lanes::default(); width];
            normalise(isa, norm, &tile.state, &mut features);
            for (lane, row) in rows.chunks_mut(width).enumerate() {
                (row.iter_mut().zip(&features)).for_each(|(value, feature)| *value = feature[lane]);
            }
        });
        rows
    }

    /// The token of a chain's first residue.
    pub fn first_residue(&self, chain: usize) -> usize {
        self.chains[chain].start + 1
    }
}

impl Workspace {
    pub fn new(isa: Isa, shape: Shape, precision: Precision) -> Self {
        Self {
            isa,
            shape,
            precision,
            spare: Mutex::default(),
        }
    }

    /// Fresh memory would cost a page fault for every few outputs.
    fn lend(&self, count: usize, work: impl FnOnce(&mut [Scratch])) {
        let spare = || self.spare.lock().expect("nothing panics under this lock");
        let fresh = || Scratch {
            values: vec![Lanes::default(); self.shape.inner.max(3 * self.shape.width)],
            rounded: Rounded::default(),
        };
        let take = |_| spare().pop();
        let mut scratch = Vec::from_iter((0..count).map(take).map(|s| s.unwrap_or_else(fresh)));
        work(&mut scratch);
        spare().append(&mut scratch);
    }
}
