//! The kinds of work that a worker can do. A new kind is a variant here: the scheduler, the
//! protocol and the run directory treat them all alike.

pub(crate) mod predict;
pub(crate) mod projection;
pub(crate) mod score;

use std::io;

use anyhow::{Context, Result};
use base::{Digest, Monitor};
use bytes::Bytes;
use ensemble::stage::{self, Stage};
use ensemble::{EmbedTask, MemberTask, Outline, Table};
use serde::{Deserialize, Serialize};

use predict::PredictTask;
use projection::{ChannelsTask, ProjectionTask};
use score::{ScoreTask, Scores};

/// Finds one of a task's inputs: bytes by a hash that names them, or an earlier task's result by its key.
type Inputs<'a> = &'a (dyn Fn(Digest) -> Result<Bytes> + Sync);

/// A function from inputs to a result, the same wherever it runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Embed(EmbedTask),
    Projection(Box<ProjectionTask>),
    Channels(Box<ChannelsTask>),
    Member(MemberTask),
    SecondStage(Box<Outline>),
    Score(Box<ScoreTask>),
    Predict(PredictTask),
}

impl Task {
    /// Covers all that decides the result, so a stored result with this key can stand in for it.
    pub fn key(&self) -> Digest {
        match self {
            Self::Embed(embed) => embed.vectors.key(&embed.sequences),
            Self::Projection(projection) => projection.key(),
            Self::Channels(channels) => channels.key(),
            Self::Member(member) => member.key(),
            Self::SecondStage(outline) => {
                Digest::of_value(&("second stage", stage::VERSION, outline, self.inputs()))
            }
            Self::Score(score) => score.key(),
            Self::Predict(predict) => predict.key(),
        }
    }

    /// Those that it holds in memory. The one most worth keeping comes first.
    pub fn inputs(&self) -> Vec<Digest> {
        match self {
            Self::Embed(embed) => vec![embed.vectors.input()],
            Self::Projection(projection) => vec![projection.chains.list],
            Self::Channels(channels) => [&channels.networks[..], &[channels.chains.list]].concat(),
            Self::Member(member) => vec![member.table],
            Self::SecondStage(outline) => outline.parts().collect(),
            Self::Score(score) => score.inputs(),
            Self::Predict(predict) => predict.weights.into_iter().chain([predict.model]).collect(),
        }
    }

    /// Further inputs, which it reads a piece at a time. Together they may far exceed the memory,
    /// so they should be mapped from files.
    pub fn bulk_inputs(&self) -> &[Digest] {
        match self {
            Self::Projection(projection) => &projection.chains.batches,
            Self::Channels(channels) => &channels.chains.batches,
            Self::Predict(predict) => std::slice::from_ref(&predict.chains),
            _ => &[],
        }
    }

    /// Runs on the current rayon pool.
    pub fn run(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Vec<u8>> {
        let inputs = &|key| inputs(key).map_err(io::Error::other);
        Ok(match self {
            Self::Embed(embed) => embed.run(inputs(embed.vectors.input())?, monitor)?,
            Self::Projection(projection) => projection.run(inputs, monitor)?,
            Self::Channels(channels) => channels.run(inputs, monitor)?,
            Self::Member(member) => {
                let table = Table::from_bytes(inputs(member.table)?)?;
                member.train(&table, monitor)?.to_bytes()
            }
            Self::SecondStage(outline) => stage::fit(outline, inputs, monitor)?,
            Self::Score(score) => score.run(inputs, monitor)?,
            Self::Predict(predict) => predict.run(inputs, monitor)?,
        })
    }

    /// Tells, far more cheaply than [`run`](Self::run), whether a result is plausible.
    pub fn check(&self, inputs: Inputs, result: &[u8]) -> Result<()> {
        match self {
            Self::Embed(embed) => embed.check(result)?,
            Self::Projection(projection) => _ = projection.chains.projection(result)?,
            Self::Channels(channels) => channels.check(result)?,
            Self::Member(member) => {
                member.check(&Table::from_bytes(inputs(member.table)?)?, result)?;
            }
            Self::SecondStage(outline) => {
                Stage::from_bytes(outline, result).context("it is no second stage")?;
            }
            Self::Score(_) => _ = Scores::from_bytes(result)?,
            Self::Predict(predict) => {
                predict.check(&|key| inputs(key).map_err(io::Error::other), result)?;
            }
        }
        Ok(())
    }
}

/// Whether an error of [`Task::run`] would recur on every worker.
pub fn is_permanent(error: &anyhow::Error) -> bool {
    use svm::Error::{Input, NotConverged};
    matches!(
        error.downcast_ref(),
        Some(ensemble::Error::Svm(NotConverged { .. } | Input(_)))
    )
}
