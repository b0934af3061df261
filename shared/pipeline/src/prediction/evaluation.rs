//! A model's scores on labelled chains.

use anyhow::{Context, Result};
use base::Monitor;
use ensemble::{Model, Target};
use protein::score::{self, Intervals, Summary, Tally};
use protein::{Chain, Prediction};
use serde::Serialize;

use super::batches::in_batches;
use super::calibration::{Calibration, Counts};
use super::overlap::Overlap;

/// How many of the worst chains are kept whole, for a report to draw.
const WORST: usize = 5;

/// Serialises as `psrsm evaluate --json` and displays as `psrsm evaluate`. Shares are in percent.
#[derive(Debug, Serialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub overall: Summary,
    /// Absent for a single chain.
    pub intervals: Option<Intervals>,
    pub calibration: Calibration,
    /// Absent if the model's training chains are unknown.
    pub overlap: Option<Overlap>,
    /// One for each of the model's bins.
    pub per_bin: Vec<BinScores>,
    /// On request, the Q3 of each bin's members (rows) on each bin's chains (columns).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_bins: Option<Vec<Vec<Option<f64>>>>,
    /// The chains that have a label, in order.
    pub per_chain: Vec<ChainScores>,
    /// The lowest Q3 first.
    #[serde(skip)]
    pub worst: Vec<(ChainScores, Chain, Prediction)>,
}

#[derive(Debug, Serialize)]
pub struct BinScores {
    pub bin: usize,
    pub name: String,
    /// Absent if no chain falls in the bin.
    #[serde(flatten)]
    pub scores: Option<Summary>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChainScores {
    pub id: String,
    pub length: usize,
    pub bin: usize,
    /// Those with a label.
    pub residues: u64,
    pub q3: f64,
    pub sov99: f64,
    #[serde(skip)]
    pub tally: Tally,
}

impl Evaluation {
    /// All but the overlap.
    pub(crate) fn of(
        model: &Model,
        chains: &[Chain],
        cross_bins: bool,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let bins = &model.outline().bins;
        let (mut per_chain, mut calibration) = (Vec::new(), Counts::default());
        let mut worst: Vec<(ChainScores, _, _)> = Vec::new();
        let mut by_voter = vec![Vec::new(); if cross_bins { bins.len() } else { 0 }];
        in_batches(chains, monitor, |batch, monitor| {
            let queries = model.queries(batch, monitor)?;
            let answer = |voter| model.answer(voter, &queries, monitor);
            for (chain, prediction) in batch.iter().zip(answer(None)?) {
                let Some(scores) = ChainScores::of(model, chain, &prediction)? else {
                    continue;
                };
                calibration.add(chain, &prediction);
                let rank = worst.partition_point(|(kept, ..)| kept.q3 <= scores.q3);
                worst.insert(rank, (scores.clone(), chain.clone(), prediction));
                worst.truncate(WORST);
                per_chain.push(scores);
            }
            for (voter, scored) in by_voter.iter_mut().enumerate() {
                for (chain, prediction) in batch.iter().zip(answer(Some(voter))?) {
                    scored.extend(ChainScores::of(model, chain, &prediction)?);
                }
            }
            Ok(())
        })?;

        let tallies = || per_chain.iter().map(|chain| &chain.tally);
        let per_bin = bins.iter().enumerate().map(|(bin, about)| BinScores {
            bin,
            name: about.name.clone(),
            scores: summary_of_bin(&per_chain, bin),
        });
        let row = |scored: &Vec<_>| {
            Vec::from_iter((0..bins.len()).map(|bin| Some(summary_of_bin(scored, bin)?.q3)))
        };
        Ok(Self {
            overall: Summary::of(tallies()).context("no residue has a label to score against")?,
            intervals: score::bootstrap(tallies(), 0),
            calibration: calibration.finish(),
            overlap: None,
            per_bin: per_bin.collect(),
            cross_bins: cross_bins.then(|| by_voter.iter().map(row).collect()),
            per_chain,
            worst,
        })
    }
}

impl ChainScores {
    /// `None` if the chain's labels are all `?`.
    fn of(model: &Model, chain: &Chain, prediction: &Prediction) -> Result<Option<Self>> {
        let mut tally = Tally::of(chain.require_labels()?, prediction.states());
        let letters = prediction.ss8().unwrap_or_default().bytes();
        for (predicted, class) in letters.zip(Target::Eight.labels(chain)) {
            if let Some(&label) = Target::LETTERS.get(usize::from(class)) {
                tally.add_eight(predicted == label);
            }
        }
        let resolved = chain.resolved().unwrap_or_default();
        for (predicted, is_resolved) in prediction.disordered().into_iter().flatten().zip(resolved)
        {
            tally.add_disorder(!is_resolved, predicted);
        }
        Ok(tally.q3().zip(tally.sov99()).map(|(q3, sov99)| Self {
            id: chain.id().into(),
            length: chain.len(),
            bin: model.outline().bin_of(chain.seq().as_bytes()),
            residues: tally.residues(),
            q3,
            sov99,
            tally,
        }))
    }
}

fn summary_of_bin(chains: &[ChainScores], bin: usize) -> Option<Summary> {
    let own = chains.iter().filter(|chain| chain.bin == bin);
    Summary::of(own.map(|chain| &chain.tally))
}
