//! Fitting the projection. Embeddings are read from their store a few at a time, once an epoch.

use base::Monitor;
use mlp::{FunnelFitting, FunnelSettings};
use rayon::prelude::*;
use svm::Isa;

use super::{EsmSettings, Projection, Stored, Vectors};
use crate::{Error, Random, STATES};

/// Residues in a step of Adam, about.
const BATCH: usize = 900;
/// Its highest rate, reached after `WARM_UP` steps, from which it falls evenly to zero.
const RATE: f32 = 0.002;
const WARM_UP: f32 = 20.0;
const DECAY: f32 = 0.1;
/// A residue's channels are fitted to tell the states of this many residues around it.
const WINDOW: usize = 9;
const HEAD_HIDDEN: usize = 64;

/// Residues whose means and spreads scale the projection's inputs and outputs.
const SAMPLE: usize = 8192;
/// Channels are centred in their 7 bits, and the widest has this standard deviation.
const CENTRE: f32 = 63.5;
const SPREAD: f32 = 22.0;

/// A sequence, and a state's index or `UNLABELLED` for each residue.
pub(crate) type Labelled<'a> = (&'a str, &'a [u8]);

pub(crate) fn fit(
    settings: &EsmSettings,
    vectors: &Vectors,
    mut chains: Vec<Labelled>,
    seed: u64,
    stored: Stored,
    monitor: &dyn Monitor,
) -> Result<Projection, Error> {
    let mut random = Random::new(seed, b"projection");
    let shape = FunnelSettings {
        hidden: settings.hidden,
        outputs: settings.count,
        window: WINDOW,
        head_hidden: HEAD_HIDDEN,
        classes: STATES,
        dropout: settings.dropout as f32,
        decay: DECAY,
    };
    random.shuffle(&mut chains);
    let mut sample = Vec::new();
    for (sequence, _) in groups(&chains, SAMPLE).next().unwrap_or_default() {
        for stretch in vectors
            .read(sequence, stored)?
            .stretches()
            .take(SAMPLE / BATCH)
        {
            sample.extend_from_slice(&stretch);
        }
    }
    let (isa, width) = (Isa::current()?, vectors.width);
    let mut fitting = FunnelFitting::new(isa, shape, &sample, width, &mut || random.signed());

    let total = settings.epochs * chains.iter().map(|chain| chain.1.len()).sum::<usize>();
    let (mut done, mut steps) = (0, 0.0);
    for _ in 0..settings.epochs {
        random.shuffle(&mut chains);
        for group in groups(&chains, BATCH) {
            if monitor.cancelled() {
                return Err(Error::Cancelled);
            }
            let read = |(sequence, _): &Labelled| vectors.read(sequence, stored);
            let embeddings = group.par_iter().map(read).collect::<Result<Vec<_>, _>>()?;
            let labels = Vec::from_iter(group.iter().map(|chain| chain.1)).concat();
            let mut labels = &labels[..];
            // A very long chain takes several steps, so that it is never whole in memory.
            let mut stretches = embeddings.iter().flat_map(|e| e.stretches()).peekable();
            while stretches.peek().is_some() {
                let mut batch = Vec::new();
                while let Some(stretch) = stretches.next_if(|_| batch.len() < 2 * BATCH * width) {
                    batch.extend_from_slice(&stretch);
                }
                let own = labels
                    .split_off(..batch.len() / width)
                    .expect("they were checked");
                steps += 1.0;
                let rate = RATE * (1.0 - done as f32 / total as f32).min(steps / WARM_UP);
                fitting.step(batch, own, rate, &mut || random.signed());
                done += own.len();
            }
            monitor.progress(done as f64 / total as f64);
        }
    }
    Ok(Projection {
        vectors: vectors.clone(),
        funnel: fitting.finish(&sample, CENTRE, SPREAD),
    })
}

/// Runs of whole chains, each with at least this many residues but for the last.
fn groups<'a>(
    mut chains: &'a [Labelled<'a>],
    residues: usize,
) -> impl Iterator<Item = &'a [Labelled<'a>]> {
    std::iter::from_fn(move || {
        let mut sum = 0;
        let last = chains.iter().position(|(sequence, _)| {
            sum += sequence.len();
            sum >= residues
        });
        chains.split_off(..=last.unwrap_or(chains.len().checked_sub(1)?))
    })
}
