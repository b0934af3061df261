//! Scoring a candidate recipe's members on held-out chains.

use anyhow::{Context, Result, ensure};
use base::Digest;
use ensemble::{Blueprint, Model, Outline};
use protein::corpus::Reader;
use protein::text::Lines;
use serde::{Deserialize, Serialize};

use crate::{Inputs, assemble};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoreTask {
    pub outline: Outline,
    /// A corpus.
    pub held_out: Digest,
    /// Under a language model: its chains' channels, end to end.
    pub channels: Option<Digest>,
}

/// In percent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scores {
    pub q3: f64,
    pub mean_q3: f64,
    pub sov99: f64,
}

impl ScoreTask {
    fn blueprint(&self) -> Blueprint {
        Blueprint {
            outline: self.outline.clone(),
            merges: Vec::new(),
            chains: Vec::new(),
            projection: None,
        }
    }

    /// The members' keys bring in the solver's version; another release may vote or score otherwise.
    pub(crate) fn key(&self) -> Digest {
        let all = ("score", env!("CARGO_PKG_VERSION"), self, self.inputs());
        Digest::of(&serde_json::to_vec(&all).expect("it is plain data"))
    }

    pub(crate) fn inputs(&self) -> Vec<Digest> {
        let tables = self.outline.bins.iter().map(|bin| bin.table);
        let members: Vec<_> = self
            .blueprint()
            .tasks()
            .map(|(_, _, member)| member.key())
            .collect();
        tables
            .chain(members)
            .chain([self.held_out])
            .chain(self.channels)
            .collect()
    }

    /// Through a real model file, so that the scores are those that `evaluate` would give.
    pub(crate) fn run(&self, inputs: Inputs, monitor: &dyn base::Monitor) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder; set TMPDIR")?;
        let path = folder.path().join("model");
        assemble(&self.blueprint(), inputs, &path, &Silent(monitor))?;
        let mut model = Model::open(&path)?;
        // The mapping outlives the name, so a worker that is killed leaves no file.
        drop(folder);
        let corpus = inputs(self.held_out)?;
        let chains = Reader::new(Lines::new("the held-out chains", &corpus[..])?);
        let chains = chains.collect::<Result<Vec<_>, _>>()?;
        if let Some(channels) = self.channels {
            let (mut rest, count) = (inputs(channels)?, self.outline.recipe.channels.count());
            let residues: usize = chains.iter().map(|chain| chain.len()).sum();
            ensure!(
                rest.len() == residues * count,
                "the channels are not the held-out chains'"
            );
            let known = chains
                .iter()
                .map(|c| (c.seq().into(), rest.split_to(c.len() * count)));
            model = model.with_channels(known.collect());
        }
        let progress = |done, total| monitor.progress(done as f64 / total as f64);
        let all = model.evaluate(&chains, false, &progress)?.overall;
        Ok(serde_json::to_vec(&Scores {
            q3: all.q3,
            mean_q3: all.mean_q3,
            sov99: all.sov99,
        })?)
    }
}

impl Scores {
    pub fn from_bytes(result: &[u8]) -> Result<Self> {
        let scores: Self = serde_json::from_slice(result)?;
        let all = [scores.q3, scores.mean_q3, scores.sov99];
        ensure!(
            all.iter().all(|score| (0.0..100.001).contains(score)),
            "a score is out of range"
        );
        Ok(scores)
    }
}

/// Passes on a cancellation, but not the progress of a mere first step.
struct Silent<'a>(&'a dyn base::Monitor);

impl base::Monitor for Silent<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}
