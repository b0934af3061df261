//! The kinds of work that a worker can do. A new kind is a variant here: the scheduler, the
//! protocol and the run directory treat them all alike.

pub mod prediction;
mod score;

use std::path::Path;

use anyhow::Result;
use base::Digest;
use bytes::Bytes;
use ensemble::{Blueprint, EmbedTask, Member, MemberTask, Table};
use serde::{Deserialize, Serialize};

pub use score::{ScoreTask, Scores};

/// Finds one of a task's inputs: bytes by a hash that names them, or an earlier task's result by its key.
pub type Inputs<'a> = &'a dyn Fn(Digest) -> Result<Bytes>;

/// A function from inputs to a result, the same wherever it runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Embed(EmbedTask),
    Member(MemberTask),
    Score(Box<ScoreTask>),
}

impl Task {
    /// Covers all that decides the result, so a stored result with this key can stand in for it.
    pub fn key(&self) -> Digest {
        match self {
            Self::Embed(embed) => embed.key(),
            Self::Member(member) => member.key(),
            Self::Score(score) => score.key(),
        }
    }

    /// The one most worth keeping comes first.
    pub fn inputs(&self) -> Vec<Digest> {
        match self {
            Self::Embed(embed) => vec![embed.vectors.input()],
            Self::Member(member) => vec![member.table],
            Self::Score(score) => score.inputs(),
        }
    }

    /// Runs on the current rayon pool.
    pub fn run(&self, inputs: Inputs, monitor: &dyn base::Monitor) -> Result<Vec<u8>> {
        match self {
            Self::Embed(embed) => Ok(embed.run(inputs(embed.vectors.input())?, monitor)?.into()),
            Self::Member(member) => {
                let table = Table::from_bytes(inputs(member.table)?)?;
                Ok(member.train(&table, monitor)?.to_bytes())
            }
            Self::Score(score) => score.run(inputs, monitor),
        }
    }

    /// Tells, far more cheaply than [`run`](Self::run), whether a result is plausible.
    pub fn check(&self, inputs: Inputs, result: &[u8]) -> Result<()> {
        match self {
            Self::Embed(embed) => _ = embed.check(Bytes::copy_from_slice(result))?,
            Self::Member(member) => {
                member.check(&Table::from_bytes(inputs(member.table)?)?, result)?;
            }
            Self::Score(_) => _ = Scores::from_bytes(result)?,
        }
        Ok(())
    }
}

/// Writes the model whose tables, and whose members' results, are among `inputs`.
pub fn assemble(
    blueprint: &Blueprint,
    inputs: Inputs,
    path: &Path,
    monitor: &dyn base::Monitor,
) -> Result<()> {
    ensemble::assemble::<anyhow::Error>(
        blueprint,
        path,
        |key| Ok(Table::from_bytes(inputs(key)?)?),
        |member| Ok(Member::from_bytes(&inputs(member.key())?)?),
        monitor,
    )?;
    Ok(())
}

/// Whether an error of [`Task::run`] would recur on every worker.
pub fn is_permanent(error: &anyhow::Error) -> bool {
    use svm::Error::{Input, NotConverged};
    matches!(
        error.downcast_ref(),
        Some(ensemble::Error::Svm(NotConverged { .. } | Input(_)))
    )
}
