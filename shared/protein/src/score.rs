//! How well predictions match labels. Residues with no label count for nothing.

mod bootstrap;
mod sov;
mod tally;

use serde::Serialize;

pub use bootstrap::{Intervals, bootstrap};
pub use tally::Tally;

use crate::State;

/// The scores of a set of chains. Shares are in percent, and absent where they would be 0 of 0.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    /// Those with at least one label.
    pub chains: usize,
    /// Those with a label.
    pub residues: u64,
    pub q3: f64,
    /// The mean of each chain's Q3.
    pub mean_q3: f64,
    /// Segments pooled over chains.
    pub sov99: f64,
    pub internal_q3: Option<f64>,
    pub boundary_q3: Option<f64>,
    pub states: [StateScores; 3],
    /// Rows are labels and columns predictions, both H, E, C.
    pub confusion: [[u64; 3]; 3],
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StateScores {
    pub state: char,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
}

impl Summary {
    /// `None` if no residue has a label.
    pub fn of<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> Option<Self> {
        let (mut pooled, mut chains, mut summed_q3) = (Tally::default(), 0, 0.0);
        for tally in tallies {
            if let Some(q3) = tally.q3() {
                pooled += tally;
                chains += 1;
                summed_q3 += q3;
            }
        }
        let confusion = pooled.confusion;
        let state_scores = |state: State| {
            let own = state.index();
            let correct = confusion[own][own] as f64;
            StateScores {
                state: state.letter(),
                precision: percent(correct, confusion.iter().map(|row| row[own]).sum()),
                recall: percent(correct, confusion[own].iter().sum()),
            }
        };
        Some(Self {
            chains,
            residues: pooled.residues(),
            q3: pooled.q3()?,
            mean_q3: summed_q3 / chains as f64,
            sov99: pooled.sov99()?,
            internal_q3: pooled.internal.percent(),
            boundary_q3: pooled.boundary.percent(),
            states: State::ALL.map(state_scores),
            confusion,
        })
    }
}

fn percent(part: f64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part / whole as f64)
}

/// Credit earned out of a number of residues.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Share {
    earned: f64,
    possible: u64,
}

impl Share {
    fn add(&mut self, earned: f64, possible: u64) {
        self.earned += earned;
        self.possible += possible;
    }

    fn percent(self) -> Option<f64> {
        percent(self.earned, self.possible)
    }
}

#[cfg(test)]
mod tests;
