//! From any number of chains to their vectors, in passes of bounded size.

use base::Monitor;
use rayon::prelude::*;
use simd::Isa;
use simd::dense::LANES;

use crate::pass::{Pass, TILES_TOGETHER, Workspace};
use crate::windows::{Window, windows};
use crate::{Error, Weights};

/// The most tokens in a pass: two of the longest windows, or two turns for every thread.
pub(crate) fn pass_tokens(threads: usize) -> usize {
    (2 * threads * TILES_TOGETHER * LANES).max(2048)
}

/// A window, and the chain that it is of.
struct Piece {
    chain: usize,
    window: Window,
}

impl Piece {
    fn tokens(&self) -> usize {
        self.window.read.len() + 2
    }
}

impl Weights {
    /// For each chain, what `convert` makes of its vectors, a stretch of residues at a time. A
    /// residue's vector is the outputs of the given layers, which rise from 1, each through the
    /// model's last norm. It does not depend on the other chains.
    pub fn encode<T: Send>(
        &self,
        sequences: &[&[u8]],
        layers: &[usize],
        monitor: &dyn Monitor,
        convert: impl Fn(Vec<f32>) -> T + Sync,
    ) -> Result<Vec<Vec<T>>, Error> {
        self.encode_on(Isa::current()?, sequences, layers, monitor, convert)
    }

    pub(crate) fn encode_on<T: Send>(
        &self,
        isa: Isa,
        sequences: &[&[u8]],
        layers: &[usize],
        monitor: &dyn Monitor,
        convert: impl Fn(Vec<f32>) -> T + Sync,
    ) -> Result<Vec<Vec<T>>, Error> {
        let (view, shape) = (self.view(), self.shape());
        let (depth, width) = (shape.depth(layers)?, shape.width);
        let workspace = Workspace::new(isa, shape, self.precision());
        let pieces = (sequences.iter().enumerate())
            .flat_map(|(chain, s)| windows(s.len()).map(move |window| Piece { chain, window }));
        let pieces: Vec<_> = pieces.collect();
        let tokens = |pieces: &[Piece]| pieces.iter().map(Piece::tokens).sum::<usize>();
        let (steps, mut done) = (tokens(&pieces) * depth, 0);
        let mut results = Vec::from_iter(sequences.iter().map(|_| Vec::new()));
        for pieces in passes(&pieces) {
            let residues = pieces
                .iter()
                .map(|p| &sequences[p.chain][p.window.read.clone()]);
            let mut pass = Pass::new(&workspace, &view, &Vec::from_iter(residues));
            let mut outputs = Vec::new();
            for (layer, number) in view.layers[..depth].iter().zip(1..) {
                if monitor.cancelled() {
                    return Err(Error::Cancelled);
                }
                pass.run(layer, &|_, _| {});
                if layers.contains(&number) {
                    outputs.push(pass.read(view.last_norm));
                }
                done += tokens(pieces);
                monitor.progress(done as f64 / steps as f64);
            }
            let converted = pieces.par_iter().enumerate().map(|(index, piece)| {
                let Window { read, kept } = &piece.window;
                let first = pass.first_residue(index) + kept.start - read.start;
                let mut vectors = Vec::with_capacity(kept.len() * outputs.len() * width);
                for token in first..first + kept.len() {
                    for rows in &outputs {
                        vectors.extend_from_slice(&rows[token * width..][..width]);
                    }
                }
                let is_finite = vectors.iter().all(|value| value.is_finite());
                is_finite.then(|| convert(vectors)).ok_or(Error::NotFinite)
            });
            for (piece, result) in pieces.iter().zip(converted.collect::<Vec<_>>()) {
                results[piece.chain].push(result?);
            }
        }
        Ok(results)
    }
}

fn passes(mut pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    let most = pass_tokens(rayon::current_num_threads());
    std::iter::from_fn(move || {
        let mut tokens = 0;
        let fits = |piece: &&Piece| {
            tokens += piece.tokens();
            tokens <= most
        };
        let count = pieces.iter().take_while(fits).count();
        pieces.split_off(..count).filter(|pass| !pass.is_empty())
    })
}
