//! Two predictors on the same chains.
//!
//! Their own intervals overlap widely, because some chains are hard for both. The difference on
//! each resample of the chains cancels that out.

use std::collections::HashMap;

use anyhow::{Context, Result};
use protein::score::{Difference, Summary, Tally};
use serde::Serialize;

use super::scores::ChainScores;

/// Each difference is the predictor's score less the baseline's.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// Those that both have a prediction for.
    pub chains: usize,
    pub q3: Difference,
    pub mean_q3: Option<Difference>,
    pub sov99: Option<Difference>,
    /// If both predict it.
    pub q8: Option<Difference>,
    pub disorder_mcc: Option<Difference>,
    /// The baseline's scores on these chains.
    pub baseline: Summary,
    /// How many test chains have a relative among the baseline's training chains, if those are known.
    pub baseline_relatives: Option<usize>,
    pub per_chain: Vec<Pair>,
}

#[derive(Debug, Serialize)]
pub struct Pair {
    pub id: String,
    pub q3: f64,
    pub baseline_q3: f64,
}

impl Comparison {
    pub(super) fn of(own: &[ChainScores], baseline: &[ChainScores]) -> Result<Self> {
        let baseline = HashMap::<_, _>::from_iter(baseline.iter().map(|chain| (chain.key, chain)));
        let pairs = Vec::from_iter(
            own.iter()
                .filter_map(|own| Some([own, *baseline.get(&own.key)?])),
        );
        let tallies: [Vec<&Tally>; 2] =
            [0, 1].map(|side| pairs.iter().map(|pair| &pair[side].tally).collect());
        let difference = |score: fn(&Summary) -> Option<f64>| {
            Difference::of(pairs.len(), |chains| {
                let of = |side: usize| {
                    score(&Summary::of(chains.iter().map(|&own| tallies[side][own]))?)
                };
                Some(of(0)? - of(1)?)
            })
        };
        let both = difference(|own| Some(own.q3)).zip(Summary::of(tallies[1].iter().copied()));
        let (q3, baseline) = both.context("no chain has a prediction from both sides")?;
        let has_eight_alike = |pair: &[&ChainScores; 2]| {
            let [own, baseline] =
                pair.map(|side| Summary::of([&side.tally]).and_then(|own| own.q8));
            own.is_some() == baseline.is_some()
        };
        let pair = |[own, baseline]: &[&ChainScores; 2]| Pair {
            id: own.id.clone(),
            q3: own.q3,
            baseline_q3: baseline.q3,
        };
        Ok(Self {
            chains: pairs.len(),
            q3,
            mean_q3: difference(|own| Some(own.mean_q3)),
            sov99: difference(|own| Some(own.sov99)),
            q8: difference(|own| own.q8).filter(|_| pairs.iter().all(has_eight_alike)),
            disorder_mcc: difference(|own| own.disorder_mcc),
            baseline,
            baseline_relatives: None,
            per_chain: pairs.iter().map(pair).collect(),
        })
    }

    /// Each score that both have: its name, the baseline's value, the difference, and the decimals to show.
    pub fn rows(&self) -> impl Iterator<Item = (&'static str, f64, Difference, usize)> {
        let all = &self.baseline;
        let rows = [
            ("Q3", Some(all.q3), Some(self.q3), 2),
            ("mean Q3 per chain", Some(all.mean_q3), self.mean_q3, 2),
            ("SOV'99", Some(all.sov99), self.sov99, 2),
            ("Q8", all.q8, self.q8, 2),
            ("disorder MCC", all.disorder_mcc, self.disorder_mcc, 3),
        ];
        (rows.into_iter())
            .filter_map(|(name, value, own, decimals)| Some((name, value?, own?, decimals)))
    }

    /// Why the baseline may look better than it is.
    pub fn caveat(&self) -> Option<String> {
        match self.baseline_relatives {
            Some(0) => None,
            Some(count) => Some(format!("{count} test chain(s) overlap with the baseline's training.")),
            None => Some("The baseline's overlap with the test chains is unknown; give its corpus with --baseline-training.".into()),
        }
    }

    /// What the difference in Q3 shows.
    pub fn verdict(&self) -> &'static str {
        match (self.q3.is_clear(), self.q3.value > 0.0) {
            (false, _) => "These chains cannot tell its Q3 from the baseline's.",
            (true, true) => "Its Q3 is higher than the baseline's.",
            (true, false) => "Its Q3 is lower than the baseline's.",
        }
    }
}
