//! Recipes: every number of the method.

mod file;
mod overrides;
mod validate;

use serde::{Deserialize, Serialize};

use crate::channels::Channels;
use crate::target::Target;

pub use overrides::{Bounds, Overrides};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// Residues that a member sees at once; odd.
    pub window: usize,
    /// Members in each bin: the paper's t.
    pub members: usize,
    /// Features in each subspace: the paper's r.
    pub features: usize,
    /// The longest chain of each bin but the last.
    pub bins: Vec<usize>,
    pub partition: Partition,
    /// The most residues that a bin's members train on, drawn by the seed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
    /// What is predicted beside three states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
    /// No predicted helix has fewer residues.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortest_helix: Option<usize>,
    /// What a right letter of eight counts for, beside 1 for a right one of three, when states are chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ss8_weight: Option<f64>,
    pub channels: Channels,
    pub svm: SvmSettings,
    pub probabilities: Probabilities,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second_stage: Option<SecondStage>,
}

impl Recipe {
    /// Whether a second stage needs chains of its own. A single bin has no neighbour, a
    /// projection learns from every bin, a sample leaves no chain whole, and a further
    /// target may end up with a single bin.
    pub(crate) fn withholds(&self, bins: usize) -> bool {
        bins == 1
            || self.channels.projection().is_some()
            || self.samples.is_some()
            || !self.targets.is_empty()
    }

    /// Three states first.
    pub fn all_targets(&self) -> impl Iterator<Item = Target> {
        std::iter::once(Target::Three).chain(self.targets.iter().copied())
    }
}

/// What decides a chain's bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Partition {
    Length,
    /// A hash of the seed and the sequence.
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SvmSettings {
    pub c: f64,
    pub gamma: f64,
    /// The gap at which the solver stops.
    pub tolerance: f64,
}

impl From<SvmSettings> for svm::Params {
    fn from(settings: SvmSettings) -> Self {
        Self {
            c: settings.c,
            gamma: settings.gamma,
            tolerance: settings.tolerance,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probabilities {
    /// Log odds between two states per unit of the members' mean decision value.
    pub slope: f64,
}

/// Small networks that read the members' decisions along the chain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SecondStage {
    /// The most residues that it is fitted on.
    pub residues: usize,
    /// The share of the residues that a single bin's members give up for it.
    pub held_out: f64,
    /// Residues whose decision values it reads, and residues whose channels; both odd.
    pub window: usize,
    pub channel_window: usize,
    /// How many networks are averaged, and the hidden units of each.
    pub networks: usize,
    pub hidden: usize,
    pub epochs: usize,
    /// Weighs half the sum of squared weights against the summed cross-entropy.
    pub penalty: f64,
    /// In its place for disorder, whose labels come in long runs and so tell less than their number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disorder_penalty: Option<f64>,
}

impl Default for SecondStage {
    fn default() -> Self {
        Self {
            residues: 200_000,
            held_out: 0.1,
            window: 15,
            channel_window: 9,
            networks: 4,
            hidden: 48,
            epochs: 8,
            penalty: 80.0,
            disorder_penalty: None,
        }
    }
}
