//! The scores of a model, or of any program's predictions, on labelled chains.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use base::Monitor;
use base::progress::Part;
use corpus::Mmseqs;
use corpus::answers::Answers;
use ensemble::{Model, TrainingChain};
use protein::score::{self, Intervals, Summary};
use protein::{Chain, Prediction};
use serde::Serialize;

use super::batches::in_batches;
use super::calibration::{Calibration, Counts};
use super::comparison::Comparison;
use super::options::EvaluationOptions;
use super::overlap::Overlap;
use super::scores::{ChainScores, key_of, summary_of_bin};

/// How many of the worst chains are kept whole, for a report to draw.
const WORST: usize = 5;

/// Serialises as `psrsm evaluate --json` and displays as `psrsm evaluate`. Shares are in percent.
#[derive(Debug, Serialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub overall: Summary,
    /// Absent for a single chain.
    pub intervals: Option<Intervals>,
    /// Absent for predictions that came without probabilities.
    pub calibration: Option<Calibration>,
    /// From a baseline, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Comparison>,
    /// The labelled chains that files of predictions lack, or do not fit.
    pub unscored: Vec<Unscored>,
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

#[derive(Debug, Serialize)]
pub struct Unscored {
    pub id: String,
    pub reason: String,
}

/// Gathers the scores of chains as their predictions come.
#[derive(Default)]
struct Scorer {
    per_chain: Vec<ChainScores>,
    calibration: Counts,
    worst: Vec<(ChainScores, Chain, Prediction)>,
}

impl Scorer {
    fn add(&mut self, chain: &Chain, prediction: Prediction, bin: Option<usize>) -> Result<()> {
        if let Some(scores) = ChainScores::of(chain, &prediction, bin)? {
            self.calibration.add(chain, &prediction);
            let rank = self
                .worst
                .partition_point(|(kept, ..)| kept.q3 <= scores.q3);
            self.worst
                .insert(rank, (scores.clone(), chain.clone(), prediction));
            self.worst.truncate(WORST);
            self.per_chain.push(scores);
        }
        Ok(())
    }

    fn finish(self) -> Result<Evaluation> {
        let tallies = || self.per_chain.iter().map(|chain| &chain.tally);
        Ok(Evaluation {
            overall: Summary::of(tallies()).context("no residue has a label to score against")?,
            intervals: score::bootstrap(tallies(), 0),
            calibration: Some(self.calibration.finish()),
            difference: None,
            unscored: Vec::new(),
            overlap: None,
            per_bin: Vec::new(),
            cross_bins: None,
            per_chain: self.per_chain,
            worst: self.worst,
        })
    }
}

impl Evaluation {
    /// All but the overlap.
    pub(crate) fn of(
        model: &Model,
        chains: &[Chain],
        cross_bins: bool,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (bins, mut scorer) = (&model.outline().bins, Scorer::default());
        let mut by_voter = vec![Vec::new(); if cross_bins { bins.len() } else { 0 }];
        in_batches(chains, monitor, |batch, monitor| {
            let (encoding, voting) = model.steps(monitor);
            let queries = model.queries(batch, &encoding)?;
            let own = || {
                batch
                    .iter()
                    .zip(queries.iter().map(|query| Some(query.bin())))
            };
            for ((chain, bin), prediction) in own().zip(model.answer(None, &queries, &voting)?) {
                scorer.add(chain, prediction, bin)?;
            }
            let ended = Part::of(monitor, 1..1, 1);
            for (voter, scored) in by_voter.iter_mut().enumerate() {
                for ((chain, bin), prediction) in
                    own().zip(model.answer(Some(voter), &queries, &ended)?)
                {
                    scored.extend(ChainScores::of(chain, &prediction, bin)?);
                }
            }
            Ok(())
        })?;

        let per_bin = bins.iter().enumerate().map(|(bin, about)| BinScores {
            bin,
            name: about.name.clone(),
            scores: summary_of_bin(&scorer.per_chain, bin),
        });
        let row = |scored: &Vec<_>| {
            Vec::from_iter((0..bins.len()).map(|bin| Some(summary_of_bin(scored, bin)?.q3)))
        };
        Ok(Self {
            per_bin: per_bin.collect(),
            cross_bins: cross_bins.then(|| by_voter.iter().map(row).collect()),
            ..scorer.finish()?
        })
    }

    /// Scores the predictions in these files and folders by the same code as a model's. Each chain
    /// that they lack or do not fit is logged, and listed in `unscored`.
    pub fn of_files(
        paths: &[PathBuf],
        corpora: &[PathBuf],
        chains: &[Chain],
        options: &EvaluationOptions,
    ) -> Result<Self> {
        let answers = Answers::read(paths, corpora)?;
        (answers.skipped.iter()).for_each(|reason| tracing::warn!("skipped {reason}"));
        let (mut scorer, mut unscored, mut all_have_probabilities) =
            (Scorer::default(), Vec::new(), true);
        for chain in chains.iter().filter(|chain| chain.is_labelled()) {
            match answers.of(chain) {
                Ok((prediction, has_probabilities)) => {
                    all_have_probabilities &= has_probabilities;
                    scorer.add(chain, prediction, None)?;
                }
                Err(reason) => unscored.push(Unscored {
                    id: chain.id().into(),
                    reason,
                }),
            }
        }
        if let (Some(Unscored { id, reason }), []) = (unscored.first(), &scorer.per_chain[..]) {
            bail!(
                "none of the {} predictions fits a test chain; for chain {id}, {reason}",
                answers.count()
            );
        }
        (unscored.iter())
            .for_each(|own| tracing::warn!("chain {} is not scored: {}", own.id, own.reason));
        let mut evaluation = Self {
            unscored,
            ..scorer.finish()?
        };
        evaluation.calibration.take_if(|_| !all_have_probabilities);
        evaluation.with_overlap(chains, &options.training_chains()?, options)
    }

    pub(super) fn with_overlap(
        mut self,
        chains: &[Chain],
        training: &[TrainingChain],
        options: &EvaluationOptions,
    ) -> Result<Self> {
        if !training.is_empty() {
            let by_key =
                HashMap::<_, _>::from_iter(chains.iter().map(|chain| (key_of(chain), chain)));
            let scored = Vec::from_iter(
                self.per_chain
                    .iter()
                    .map(|own| (by_key[&own.key], &own.tally)),
            );
            let mmseqs = Mmseqs::find().ok().filter(|_| options.homologues);
            self.overlap = Some(Overlap::of(&scored, training, mmseqs.as_ref())?);
        }
        Ok(self)
    }

    /// Adds the paired difference from another evaluation on the same corpus.
    pub fn against(mut self, baseline: &Self) -> Result<Self> {
        let mut comparison = Comparison::of(&self.per_chain, &baseline.per_chain)?;
        comparison.baseline_relatives = baseline.overlap.as_ref().map(|own| own.relatives.len());
        self.difference = Some(comparison);
        Ok(self)
    }
}
