//! From a vector for each residue to channels.

mod settings;

use base::{Monitor, Random};
use esm::Embedding;
use mlp::MuonSettings;
use mlp::projection::{Fitting, Settings};
use simd::Isa;

use crate::{Error, Target};

pub use settings::{Optimizer, Origin, ProjectionSettings};

/// Residues in a step, about.
const BATCH: usize = 900;
/// Adam's highest rate, reached after `WARM_UP` steps, from which it falls evenly to zero.
const RATE: f32 = 0.002;
const WARM_UP: f32 = 20.0;
const DECAY: f32 = 0.1;
/// A move of Muon is costly and needs a steadier gradient, so it gathers up to this many steps.
/// It takes fewer where an epoch would have under `MOVES` moves.
const PERIOD: usize = 3;
const MOVES: usize = 600;
/// Muon's rate over Adam's, for each root of a step that it gathers.
const GAIN: f32 = 3.5;
/// Without convolutions, a residue's channels are fitted to tell the states of this many residues around it.
const WINDOW: usize = 9;
const HEAD_HIDDEN: usize = 64;

/// Residues whose means and spreads scale the projection's inputs and outputs.
const SAMPLE: usize = 8192;
/// Channels are centred in their 7 bits, and the widest has this standard deviation.
const CENTRE: f32 = 63.5;
const SPREAD: f32 = 22.0;

/// Vectors narrower than this, as a profile's are, have no value to spare for dropout.
const REDUNDANT: usize = 64;

/// One network, or several whose channels stand side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub(crate) origin: Origin,
    networks: Vec<mlp::projection::Projection>,
}

/// A chain's vectors, and the labels of each target, end to end.
type Labelled = (Embedding, Vec<u8>);

impl Projection {
    /// Fails unless the bytes are what `fit` would give for each network, end to end.
    pub fn from_bytes(
        settings: &ProjectionSettings,
        origin: &Origin,
        bytes: &[u8],
    ) -> Result<Self, Error> {
        let size = bytes.len().div_ceil(settings.networks).max(1);
        let read = |bytes| mlp::projection::Projection::from_bytes(settings.layout(origin), bytes);
        let networks = bytes.chunks(size).map(read).collect::<Option<Vec<_>>>();
        let networks = networks.filter(|all| all.len() == settings.networks);
        Ok(Self {
            networks: networks.ok_or(Error::Task(
                "the projection differs from its recipe's".into(),
            ))?,
            origin: origin.clone(),
        })
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.networks
            .iter()
            .flat_map(|own| own.to_bytes())
            .collect()
    }

    pub(crate) fn weights(&self) -> usize {
        self.networks.len() * self.networks[0].layout().weights()
    }

    /// Length x channels.
    pub fn channels(&self, embedding: &Embedding) -> Result<Vec<u8>, Error> {
        let isa = Isa::current()?;
        let all = Vec::from_iter(
            self.networks
                .iter()
                .map(|own| own.apply(isa, embedding.stretches())),
        );
        let values =
            (0..embedding.residues()).flat_map(|at| all.iter().flat_map(move |own| own.row(at)));
        Ok(values.map(|x| x.round().clamp(0.0, 127.0) as u8).collect())
    }

    /// Returns one network's weights. It reads a few embeddings at a time, once an epoch, on the current rayon pool.
    pub fn fit(
        settings: &ProjectionSettings,
        origin: &Origin,
        targets: &[Target],
        mut chains: Vec<Labelled>,
        (seed, network): (u64, usize),
        monitor: &dyn Monitor,
    ) -> Result<Vec<u8>, Error> {
        let number = if network == 0 {
            String::new()
        } else {
            format!(" {network}")
        };
        let mut random = Random::new(seed, format!("projection{number}").as_bytes());
        let (width, dropout) = (origin.width(), settings.dropout as f32);
        let sees_neighbours = !settings.dilations.is_empty();
        let labels: usize = chains.iter().map(|chain| chain.1.len()).sum();
        let residues = labels / targets.len();
        let (optimizer, epochs) = settings.schedule(residues);
        let period = (residues / BATCH / MOVES).clamp(1, PERIOD);
        let gain = GAIN * (period as f32).sqrt();
        let fitted = Settings {
            layout: settings.layout(origin),
            window: if sees_neighbours { 1 } else { WINDOW },
            head_hidden: HEAD_HIDDEN,
            classes: targets.iter().map(|target| target.classes()).collect(),
            input_dropout: if sees_neighbours && width < REDUNDANT {
                0.0
            } else {
                dropout
            },
            dropout,
            decay: DECAY,
            muon: (optimizer == Optimizer::Muon).then_some(MuonSettings { gain, period }),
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
        let mut fitting = Fitting::new(Isa::current()?, fitted, &sample, &mut || random.signed());

        let total = epochs * residues;
        let (mut done, mut steps) = (0, 0.0);
        for _ in 0..epochs {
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
                    .flat_map(|chain| chain.0.stretches().enumerate())
                    .peekable();
                while stretches.peek().is_some() {
                    let (mut batch, mut lengths) =
                        (Vec::with_capacity(3 * BATCH * width), Vec::new());
                    while let Some((number, stretch)) =
                        stretches.next_if(|_| batch.len() < 2 * BATCH * width)
                    {
                        let before = lengths.pop_if(|_| number > 0).unwrap_or(0);
                        lengths.push(before + stretch.len() / width);
                        batch.extend_from_slice(&stretch);
                    }
                    let count = batch.len() / width;
                    let own = Vec::from_iter(labels.iter().map(|all| &all[first..first + count]));
                    steps += 1.0;
                    let rate = RATE * (1.0 - done as f32 / total as f32).min(steps / WARM_UP);
                    fitting.step(batch, &lengths, &own, rate, &mut || random.signed());
                    (first, done) = (first + count, done + count);
                }
                monitor.progress(done as f64 / total as f64);
            }
        }
        Ok(fitting.finish(&sample, CENTRE, SPREAD).to_bytes())
    }
}

/// Runs of whole chains, each with at least this many labels but for the last.
fn groups(chains: &[Labelled], count: usize) -> impl Iterator<Item = &[Labelled]> {
    crate::predict::runs_by(chains, count, |(_, labels)| labels.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recipe;

    /// No other test has a corpus that is large enough for Muon, as the built-in models' is.
    #[test]
    fn muon_learns_and_keeps_its_bytes() {
        let mut settings = Recipe::load("esm").unwrap().channels.projection().unwrap();
        (settings.count, settings.networks) = (1, 1);
        (settings.hidden, settings.epochs) = (8, 1);
        let (origin, mut random) = (Origin::Given { width: 2 }, Random::new(0, b""));
        let mut chain = || {
            let vectors = Vec::from_iter((0..2000).map(|_| random.signed()));
            let labels = Vec::from_iter(vectors.chunks(2).map(|x| u8::from(x[0] > x[1])));
            (Embedding::of(&vectors, 2).unwrap(), labels)
        };
        let chains = Vec::from_iter((0..200).map(|_| chain()));
        assert_eq!(settings.schedule(200 * 1000).0, Optimizer::Muon);
        let targets = [Target::Disorder];
        let bytes = Projection::fit(&settings, &origin, &targets, chains, (0, 0), &()).unwrap();

        let (unseen, labels) = chain();
        let projection = Projection::from_bytes(&settings, &origin, &bytes).unwrap();
        let channels = projection.channels(&unseen).unwrap().into_iter();
        let agreeing = channels
            .zip(labels)
            .filter(|&(x, label)| x / 64 == label)
            .count();
        assert!(!(200..800).contains(&agreeing), "{agreeing}");
        assert_eq!(
            base::Digest::of(&bytes).to_string()[..16],
            *"6e5202a70c3c9910"
        );
    }
}
