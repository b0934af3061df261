//! From a language model's vectors to channels.

use base::{Monitor, Random};
use esm::Embedding;
use mlp::projection::{Fitting, Settings};
use mlp::{Network, Rounding, Shape};
use simd::Isa;

use super::{EsmSettings, Vectors};
use crate::{Error, Target};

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

#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub(crate) vectors: Vectors,
    pub(crate) network: Network,
}

/// A chain's vectors, and the labels of each target, end to end.
type Labelled = (Embedding, Vec<u8>);

fn shape(settings: &EsmSettings, vectors: &Vectors) -> Shape {
    Shape {
        inputs: vectors.width,
        hidden: settings.hidden,
        outputs: settings.count,
    }
}

impl Projection {
    /// Fails unless the bytes are what `fit` would give.
    pub fn from_bytes(
        settings: &EsmSettings,
        vectors: &Vectors,
        bytes: &[u8],
    ) -> Result<Self, Error> {
        let network = Network::from_bytes(shape(settings, vectors), bytes);
        Ok(Self {
            network: network.ok_or(Error::Task(
                "the projection differs from its recipe's".into(),
            ))?,
            vectors: vectors.clone(),
        })
    }

    /// Length x channels.
    pub fn channels(&self, embedding: &Embedding) -> Result<Vec<u8>, Error> {
        let rounding = Rounding::Fused(Isa::current()?);
        let values =
            (embedding.stretches()).flat_map(|vectors| self.network.apply(rounding, &vectors));
        Ok(values.map(|x| x.round().clamp(0.0, 127.0) as u8).collect())
    }

    /// Returns the weights. It reads a few embeddings at a time, once an epoch, on the current rayon pool.
    pub fn fit(
        settings: &EsmSettings,
        vectors: &Vectors,
        targets: &[Target],
        mut chains: Vec<Labelled>,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Vec<u8>, Error> {
        let mut random = Random::new(seed, b"projection");
        let fitted = Settings {
            shape: shape(settings, vectors),
            window: WINDOW,
            head_hidden: HEAD_HIDDEN,
            classes: targets.iter().map(|target| target.classes()).collect(),
            dropout: settings.dropout as f32,
            decay: DECAY,
        };
        random.shuffle(&mut chains);
        let mut sample = Vec::new();
        for (embedding, _) in groups(&chains, SAMPLE * targets.len())
            .next()
            .unwrap_or_default()
        {
            for stretch in embedding.stretches().take(SAMPLE / BATCH) {
                sample.extend_from_slice(&stretch);
            }
        }
        let (isa, width) = (Isa::current()?, vectors.width);
        let mut fitting = Fitting::new(isa, fitted, &sample, &mut || random.signed());

        let total = settings.epochs * chains.iter().map(|chain| chain.1.len()).sum::<usize>()
            / targets.len();
        let (mut done, mut steps) = (0, 0.0);
        for _ in 0..settings.epochs {
            random.shuffle(&mut chains);
            for group in groups(&chains, BATCH * targets.len()) {
                if monitor.cancelled() {
                    return Err(Error::Cancelled);
                }
                let labels = |target: usize| {
                    let own = group
                        .iter()
                        .map(|(_, all)| all.chunks(all.len() / targets.len()).nth(target));
                    Vec::from_iter(own.flatten()).concat()
                };
                let (labels, mut first) = (Vec::from_iter((0..targets.len()).map(labels)), 0);
                // A very long chain takes several steps, so that it is never whole in memory.
                let mut stretches = group
                    .iter()
                    .flat_map(|chain| chain.0.stretches())
                    .peekable();
                while stretches.peek().is_some() {
                    let mut batch = Vec::new();
                    while let Some(stretch) = stretches.next_if(|_| batch.len() < 2 * BATCH * width)
                    {
                        batch.extend_from_slice(&stretch);
                    }
                    let count = batch.len() / width;
                    let own = Vec::from_iter(labels.iter().map(|all| &all[first..first + count]));
                    steps += 1.0;
                    let rate = RATE * (1.0 - done as f32 / total as f32).min(steps / WARM_UP);
                    fitting.step(batch, &own, rate, &mut || random.signed());
                    (first, done) = (first + count, done + count);
                }
                monitor.progress(done as f64 / total as f64);
            }
        }
        Ok(fitting.finish(&sample, CENTRE, SPREAD).to_bytes())
    }
}

/// Runs of whole chains, each with at least this many labels but for the last.
fn groups(mut chains: &[Labelled], count: usize) -> impl Iterator<Item = &[Labelled]> {
    std::iter::from_fn(move || {
        let mut sum = 0;
        let last = chains.iter().position(|(_, labels)| {
            sum += labels.len();
            sum >= count
        });
        chains.split_off(..=last.unwrap_or(chains.len().checked_sub(1)?))
    })
}
