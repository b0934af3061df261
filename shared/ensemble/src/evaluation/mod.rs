//! A model's scores on labelled chains.

mod calibration;
mod overlap;
mod text;

use std::path::PathBuf;

use protein::{
    Chain, Prediction, corpus,
    score::{self, Intervals, Summary, Tally},
};
use serde::Serialize;

use crate::{Error, Model, predict::batches};

pub use calibration::{Calibration, Level};
pub use overlap::{Division, Overlap, Relative};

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
    /// From [`Model::overlap`].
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

impl Model {
    /// Reads corpora whose every chain must have labels and be one that this model can predict.
    pub fn read_labelled(&self, paths: &[PathBuf]) -> protein::Result<Vec<Chain>> {
        let mut chains = Vec::new();
        for path in paths {
            let mut reader = corpus::Reader::open(path)?;
            while let Some(chain) = reader.next().transpose()? {
                let usable = chain.require_labels().and_then(|_| self.check(&chain));
                usable.map_err(|error| reader.locate(error))?;
                chains.push(chain);
            }
        }
        Ok(chains)
    }

    /// `progress` hears how many predictions are done, and of how many.
    pub fn evaluate(
        &self,
        chains: &[Chain],
        cross_bins: bool,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Evaluation, Error> {
        let bins = &self.outline().bins;
        let passes = if cross_bins { 1 + bins.len() } else { 1 };
        let mut done = 0;
        let mut pass = |voter, each: &mut dyn FnMut(&ChainScores, &Chain, Prediction)| {
            let mut scored = Vec::new();
            for batch in batches(chains.iter().cloned().map(Ok::<_, Error>)) {
                let batch = batch?;
                for (chain, prediction) in batch.iter().zip(self.predict_with(voter, &batch)?) {
                    if let Some(scores) = self.score(chain, &prediction)? {
                        each(&scores, chain, prediction);
                        scored.push(scores);
                    }
                }
                done += batch.len();
                progress(done, passes * chains.len());
            }
            Ok::<_, Error>(scored)
        };

        let mut calibration = calibration::Counts::default();
        let mut worst: Vec<(ChainScores, _, _)> = Vec::new();
        let per_chain = pass(None, &mut |scores, chain, prediction| {
            calibration.add(chain, &prediction);
            let rank = worst.partition_point(|(kept, ..)| kept.q3 <= scores.q3);
            worst.insert(rank, (scores.clone(), chain.clone(), prediction));
            worst.truncate(WORST);
        })?;
        let tallies = || per_chain.iter().map(|chain| &chain.tally);
        let overall = Summary::of(tallies())
            .ok_or_else(|| protein::Error::new("no residue has a label to score against"))?;

        let mut matrix = Vec::new();
        for voter in 0..passes - 1 {
            let scored = pass(Some(voter), &mut |_, _, _| ())?;
            let q3 = |bin| Some(summary_of_bin(&scored, bin)?.q3);
            matrix.push((0..bins.len()).map(q3).collect());
        }
        let per_bin = bins.iter().enumerate().map(|(bin, about)| BinScores {
            bin,
            name: about.name.clone(),
            scores: summary_of_bin(&per_chain, bin),
        });
        Ok(Evaluation {
            overall,
            intervals: score::bootstrap(tallies(), 0),
            calibration: calibration.finish(),
            overlap: None,
            per_bin: per_bin.collect(),
            cross_bins: cross_bins.then_some(matrix),
            per_chain,
            worst,
        })
    }

    /// `None` if the chain's labels are all `?`.
    fn score(&self, chain: &Chain, prediction: &Prediction) -> Result<Option<ChainScores>, Error> {
        let tally = Tally::of(chain.require_labels()?, prediction.states());
        Ok(
            (tally.q3().zip(tally.sov99())).map(|(q3, sov99)| ChainScores {
                id: chain.id().into(),
                length: chain.len(),
                bin: self.outline().bin_of(chain.seq().as_bytes()),
                residues: tally.residues(),
                q3,
                sov99,
                tally,
            }),
        )
    }
}

fn summary_of_bin(chains: &[ChainScores], bin: usize) -> Option<Summary> {
    let own = chains.iter().filter(|chain| chain.bin == bin);
    Summary::of(own.map(|chain| &chain.tally))
}
