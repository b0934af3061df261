//! Scoring a candidate recipe's members on held-out chains.

use anyhow::{Result, ensure};
use base::{Digest, Inputs, Monitor};
use ensemble::{Assembly, Model, Outline};
use protein::corpus::Reader;
use protein::text::Lines;
use serde::{Deserialize, Serialize};

use crate::prediction::Evaluation;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScoreTask {
    pub outline: Outline,
    /// The key of its second stage.
    pub second_stage: Option<Digest>,
    /// A corpus.
    pub held_out: Digest,
    /// Under a language model: its chains' channels, end to end.
    pub channels: Option<Digest>,
}

/// The first three in percent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scores {
    pub q3: f64,
    pub mean_q3: f64,
    pub sov99: f64,
    /// The recipe's slope that suits the held-out chains best. A second stage keeps its own.
    pub slope: f64,
}

impl ScoreTask {
    /// The members' keys bring in the solver's version; another release may vote or score otherwise.
    pub(crate) fn key(&self) -> Digest {
        Digest::of_value(&("score", env!("CARGO_PKG_VERSION"), self, self.inputs()))
    }

    pub(crate) fn inputs(&self) -> Vec<Digest> {
        let others = [self.second_stage, Some(self.held_out), self.channels];
        self.outline
            .parts()
            .chain(others.into_iter().flatten())
            .collect()
    }

    /// Through a real model's bytes, so that the scores are those that `evaluate` would give.
    pub(crate) fn run(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Vec<u8>> {
        let second_stage = self.second_stage.map(inputs).transpose()?;
        let assembly = Assembly {
            targets: vec![(&self.outline, second_stage)],
            chains: &[],
            projection: None,
        };
        let bytes = assembly.write(inputs, Vec::new(), monitor)?;
        let mut model = Model::from_bytes("the candidate", bytes.into())?;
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
        let all = Evaluation::of(&model, &chains, false, monitor)?.overall;
        Ok(serde_json::to_vec(&Scores {
            q3: all.q3,
            mean_q3: all.mean_q3,
            sov99: all.sov99,
            slope: match self.second_stage {
                Some(_) => self.outline.recipe.probabilities.slope,
                None => model.fit_slope(&chains, monitor)?,
            },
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
