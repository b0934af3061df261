//! Carrying out what the scheduler decides.

use anyhow::{Result, anyhow};
use proto::training::{Key, Start, Widen, order};

use super::RunningBatch;
use crate::run::PermanentFailure;
use crate::scheduler::{Command, Reason, TaskId};

impl RunningBatch<'_> {
    pub(super) fn carry_out(&mut self, command: Command) -> Result<()> {
        let key = |task: TaskId| Key::from(self.tasks[task.0].0);
        let connections = &self.run.connections;
        match command {
            Command::Start(worker, task, threads) => {
                let (costed, worker_name) = (&self.tasks[task.0].1, connections.name(worker));
                tracing::debug!(threads, "{} starts on worker {worker_name}", costed.name);
                let start = Start {
                    key: Some(key(task)),
                    task: serde_json::to_vec(&costed.task)?.into(),
                    threads: threads as u32,
                    memory: costed.memory - costed.data_bytes,
                };
                connections.send(worker, order::Kind::Start(start));
            }
            Command::Widen(worker, task, threads) => {
                let widen = Widen {
                    task: Some(key(task)),
                    threads: threads as u32,
                };
                connections.send(worker, order::Kind::Widen(widen));
            }
            Command::Cancel(worker, task) => {
                connections.send(worker, order::Kind::Cancel(key(task)))
            }
            Command::Evict(worker) => self.lose(worker, "its lease expired"),
            Command::Abort(task, reason) => return Err(self.abort(task, reason)?),
        }
        Ok(())
    }

    fn abort(&self, task: TaskId, reason: Reason) -> Result<anyhow::Error> {
        let (task_name, name) = (self.name(task), |worker| self.run.connections.name(worker));
        Ok(anyhow!(PermanentFailure(match reason {
            Reason::Failed {
                times,
                worker,
                cause,
            } => match (times, name(worker)) {
                (1, worker) => format!("{task_name} failed on worker {worker}: {cause}"),
                (_, last) =>
                    format!("{task_name} failed {times} times, last on worker {last}: {cause}"),
            },
            Reason::WorkersDied { deaths } => {
                format!(
                    "{deaths} workers died while computing {task_name}; they may have run out of memory"
                )
            }
            Reason::Conflict { first, second } => {
                self.run.inputs.results.set_aside(self.tasks[task.0].0)?;
                format!(
                    "workers {} and {} gave different results for {task_name}, so one of them is faulty; \
                     neither result will be used",
                    name(first),
                    name(second)
                )
            }
        })))
    }
}
