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
    /// Each target's outline, three states first, and the key of its second stage.
    pub targets: Vec<(Outline, Option<Digest>)>,
    /// A corpus.
    pub held_out: Digest,
    /// With a projection: its chains' channels, end to end.
    pub channels: Option<Digest>,
}

/// As in an evaluation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scores {
    pub q3: f64,
    pub mean_q3: f64,
    pub sov99: f64,
    pub ece: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub q8: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disorder_mcc: Option<f64>,
    /// The recipe's slope that suits the held-out chains best. A second stage keeps its own.
    pub slope: f64,
    /// Each chain's right residues, and its labelled ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<[u64; 2]>,
}

impl ScoreTask {
    /// The members' keys bring in the solver's version; another release may vote or score otherwise.
    pub(crate) fn key(&self) -> Digest {
        Digest::of_value(&("scores", env!("CARGO_PKG_VERSION"), self, self.inputs()))
    }

    pub(crate) fn inputs(&self) -> Vec<Digest> {
        let parts =
            (self.targets.iter()).flat_map(|(outline, stage)| outline.parts().chain(*stage));
        parts.chain([self.held_out]).chain(self.channels).collect()
    }

    /// Through a real model's bytes, so that the scores are those that `evaluate` would give.
    pub(crate) fn run(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Vec<u8>> {
        let targets = (self.targets.iter())
            .map(|(outline, stage)| Ok((outline, stage.map(inputs).transpose()?)));
        let assembly = Assembly {
            targets: targets.collect::<Result<_>>()?,
            chains: &[],
            projection: None,
        };
        let bytes = assembly.write(inputs, Vec::new(), monitor)?;
        let mut model = Model::from_bytes("the candidate", bytes.into())?;
        let recipe = model.outline().recipe.clone();
        let corpus = inputs(self.held_out)?;
        let chains = Reader::new(Lines::new("the held-out chains", &corpus[..])?);
        let chains = chains.collect::<Result<Vec<_>, _>>()?;
        if let Some(channels) = self.channels {
            let (mut rest, count) = (inputs(channels)?, recipe.channels.count());
            let residues: usize = chains.iter().map(|chain| chain.len()).sum();
            ensure!(
                rest.len() == residues * count,
                "the channels are not the held-out chains'"
            );
            let known = chains.iter().map(|c| {
                (
                    (c.id().into(), c.seq().into()),
                    rest.split_to(c.len() * count),
                )
            });
            model = model.with_channels(known.collect());
        }
        let Evaluation {
            overall: all,
            calibration,
            per_chain,
            ..
        } = Evaluation::of(&model, &chains, false, monitor)?;
        Ok(serde_json::to_vec(&Scores {
            q3: all.q3,
            mean_q3: all.mean_q3,
            sov99: all.sov99,
            ece: calibration.map_or(0.0, |own| own.ece),
            counts: per_chain
                .iter()
                .map(|own| [own.tally.correct(), own.residues])
                .collect(),
            q8: all.q8,
            disorder_mcc: all.disorder_mcc,
            slope: match recipe.second_stage {
                Some(_) => recipe.probabilities.slope,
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
