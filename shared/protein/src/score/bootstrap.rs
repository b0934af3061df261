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
    let resample = |chains: Vec<usize>| Summary::of(chains.into_iter().map(|own| tallies[own]));
    let summaries: Vec<Summary> = resamples(tallies.len(), seed)
        .map(resample)
        .collect::<Option<_>>()?;
    let interval = |score: fn(&Summary) -> Option<f64>| middle(summaries.iter().map(score));
    Some(Intervals {
        q3: interval(|s| Some(s.q3))?,
        mean_q3: interval(|s| Some(s.mean_q3))?,
        sov99: interval(|s| Some(s.sov99))?,
        q8: interval(|s| s.q8),
        disorder_mcc: interval(|s| s.disorder_mcc),
    })
}

/// One predictor's score less another's. A single chain gives no interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Difference {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Difference {
    /// `score` gives the difference on some of `count` chains.
    pub fn of(count: usize, score: impl Fn(&[usize]) -> Option<f64>) -> Option<Self> {
        let value = score(&Vec::from_iter(0..count))?;
        let interval = middle(resamples(count, 0).map(|chains| score(&chains)));
        let (low, high) = interval.map(|[low, high]| (low, high)).unzip();
        Some(Self { value, low, high })
    }

    /// Whether its interval leaves out 0.
    pub fn is_clear(&self) -> bool {
        self.low.is_some_and(|low| low > 0.0) || self.high.is_some_and(|high| high < 0.0)
    }
}

fn resamples(count: usize, seed: u64) -> impl Iterator<Item = Vec<usize>> {
    let (mut random, times) = (Sampler::new(seed), if count < 2 { 0 } else { RESAMPLES });
    (0..times).map(move |_| (0..count).map(|_| random.below(count)).collect())
}

/// A resample that happens to have no chain with the score's labels is left out.
fn middle(scores: impl Iterator<Item = Option<f64>>) -> Option<[f64; 2]> {
    let mut scores = Vec::from_iter(scores.flatten());
    scores.sort_by(f64::total_cmp);
    let tail = scores.len() / 40;
    Some([*scores.get(tail)?, scores[scores.len() - 1 - tail]])
}
