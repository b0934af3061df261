//! What the networks see of a residue. Everything is scaled to lie within a few units of zero.

use mlp::Shape;

use crate::votes::{Tally, pairs};
use crate::{Outline, SecondStage};

/// Beyond the window, the states' mean probabilities in stretches that end this many residues
/// further out, on each side. A strand is likelier where there are others for it to pair with.
const STRETCHES: [usize; 4] = [0, 7, 23, 63];

/// The numbers of a recipe that shape the networks and their inputs.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub settings: SecondStage,
    channels: usize,
    slope: f64,
    pub classes: usize,
}

impl Layout {
    pub fn of(outline: &Outline) -> Option<Self> {
        let recipe = &outline.recipe;
        Some(Self {
            settings: recipe.second_stage?,
            channels: recipe.channels.count(),
            slope: recipe.probabilities.slope,
            classes: outline.target.classes(),
        })
    }

    /// Per residue: the decision values, the probabilities, and a 1 that is 0 beyond the chain.
    fn track(&self) -> usize {
        pairs(self.classes).count() + self.classes + 1
    }

    pub fn shape(&self) -> Shape {
        let (track, channels) = (self.settings.window, self.settings.channel_window);
        let surroundings = 2 * (STRETCHES.len() - 1) * self.classes;
        Shape {
            inputs: self.classes
                + (track + 1) * self.track()
                + (channels + 1) * self.channels
                + surroundings
                + 1,
            hidden: self.settings.hidden,
            outputs: self.classes,
        }
    }
}

/// One chain's inputs. A residue's row is put together on demand, so windows are never stored.
pub(super) struct Inputs {
    layout: Layout,
    track_width: usize,
    log_probabilities: Vec<f32>,
    /// Padded by half a window at each end, as `channels` is by half of its own.
    track: Vec<f32>,
    channels: Vec<f32>,
    surroundings: Vec<Vec<f32>>,
    /// The chain's means of the track and of the channels, and its log length.
    whole: Vec<f32>,
}

impl Inputs {
    pub fn new(layout: &Layout, values: &[u8], votes: &[&Tally]) -> Self {
        let track_width = layout.track();
        let probabilities: Vec<_> = (votes.iter().map(|v| v.probabilities(layout.slope))).collect();
        let track: Vec<f32> = (votes.iter().zip(&probabilities))
            .flat_map(|(votes, p)| {
                let centred = p.iter().map(|p| 2.0 * (p - 1.0 / layout.classes as f64));
                votes.decisions.iter().copied().chain(centred).chain([1.0])
            })
            .map(|value| value as f32)
            .collect();
        let channels: Vec<f32> = values.iter().map(|&v| f32::from(v) / 64.0 - 0.8).collect();

        let log_length = libm::logf(votes.len() as f32 / 200.0).clamp(-2.0, 2.0);
        let whole = [
            means(&track, track_width),
            means(&channels, layout.channels),
        ];
        let log = |p: f64| libm::log(p.max(1e-4)) as f32;
        Self {
            layout: *layout,
            log_probabilities: probabilities.iter().flatten().copied().map(log).collect(),
            track_width,
            surroundings: surroundings(&probabilities, layout.settings.window / 2),
            whole: whole.into_iter().flatten().chain([log_length]).collect(),
            track: pad(track, layout.settings.window / 2 * track_width),
            channels: pad(
                channels,
                layout.settings.channel_window / 2 * layout.channels,
            ),
        }
    }

    pub fn append(&self, residue: usize, row: &mut Vec<f32>) {
        let (settings, count) = (self.layout.settings, self.layout.channels);
        let (classes, width) = (self.layout.classes, self.track_width);
        row.extend_from_slice(&self.log_probabilities[residue * classes..][..classes]);
        row.extend_from_slice(&self.track[residue * width..][..settings.window * width]);
        row.extend_from_slice(&self.channels[residue * count..][..settings.channel_window * count]);
        row.extend_from_slice(&self.surroundings[residue]);
        row.extend_from_slice(&self.whole);
    }
}

fn pad(values: Vec<f32>, zeros: usize) -> Vec<f32> {
    [vec![0.0; zeros], values, vec![0.0; zeros]].concat()
}

fn means(rows: &[f32], width: usize) -> Vec<f32> {
    let sum = |column| rows[column..].iter().step_by(width).sum::<f32>();
    let count = (rows.len() / width) as f32;
    (0..width).map(|column| sum(column) / count).collect()
}

fn surroundings(probabilities: &[Vec<f64>], half_window: usize) -> Vec<Vec<f32>> {
    let (length, classes) = (probabilities.len(), probabilities[0].len());
    let mut before = vec![vec![0.0; classes]];
    for (residue, p) in probabilities.iter().enumerate() {
        before.push(
            before[residue]
                .iter()
                .zip(p)
                .map(|(sum, p)| sum + p)
                .collect(),
        );
    }
    let around = |residue: usize| {
        let left = |reach| &before[residue.saturating_sub(half_window + reach)];
        let right = |reach: usize| &before[length.min(residue + 1 + half_window + reach)];
        let mut shares = Vec::new();
        for ends in STRETCHES.windows(2) {
            let (near, far) = (ends[0], ends[1]);
            for (from, to) in [(left(far), left(near)), (right(near), right(far))] {
                let share = |s: usize| (to[s] - from[s]) / (far - near) as f64;
                shares.extend((0..classes).map(|s| (3.0 * share(s) - 1.0) as f32));
            }
        }
        shares
    };
    (0..length).map(around).collect()
}
