//! The scores of a set of chains.

use serde::Serialize;

use super::Tally;
use super::share::percent;
use crate::State;

/// Shares are in percent, and absent where they would be 0 of 0.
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
    /// Over the chains that are labelled in eight states, if the model predicts those.
    pub q8: Option<f64>,
    /// From -1 to 1, over the chains that say which residues are resolved.
    pub disorder_mcc: Option<f64>,
    /// The share of predicted helices that have one or two residues.
    pub short_helices: Option<f64>,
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
            q8: pooled.eight.percent(),
            disorder_mcc: pooled.disorder_mcc(),
            short_helices: pooled.short_helices.percent(),
            states: State::ALL.map(state_scores),
            confusion,
        })
    }
}
