//! How much the scores would move with another sample of chains.

use base::Sampler;
use serde::Serialize;

use super::{Summary, Tally};

const RESAMPLES: usize = 2000;

/// 95% percentile intervals, each `[low, high]`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Intervals {
    pub q3: [f64; 2],
    pub mean_q3: [f64; 2],
    pub sov99: [f64; 2],
    pub q8: Option<[f64; 2]>,
    pub disorder_mcc: Option<[f64; 2]>,
}

/// Resamples whole chains, because the residues of one are not independent.
///
/// `None` for fewer than two chains with labels.
pub fn bootstrap<'a>(tallies: impl IntoIterator<Item = &'a Tally>, seed: u64) -> Option<Intervals> {
    let tallies: Vec<&Tally> = tallies
        .into_iter()
        .filter(|tally| tally.residues() > 0)
        .collect();
    if tallies.len() < 2 {
        return None;
    }
    let mut random = Sampler::new(seed);
    let count = tallies.len();
    let resample = |_| Summary::of((0..count).map(|_| tallies[random.below(count)]));
    let summaries: Vec<Summary> = (0..RESAMPLES).map(resample).collect::<Option<_>>()?;
    // A resample that happens to have no chain with the score's labels is left out.
    let interval = |score: fn(&Summary) -> Option<f64>| {
        let mut scores: Vec<f64> = summaries.iter().filter_map(score).collect();
        scores.sort_by(f64::total_cmp);
        let tail = scores.len() / 40;
        Some([*scores.get(tail)?, scores[scores.len() - 1 - tail]])
    };
    Some(Intervals {
        q3: interval(|s| Some(s.q3))?,
        mean_q3: interval(|s| Some(s.mean_q3))?,
        sov99: interval(|s| Some(s.sov99))?,
        q8: interval(|s| s.q8),
        disorder_mcc: interval(|s| s.disorder_mcc),
    })
}
