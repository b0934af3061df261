//! Telling people how a batch stands.

use std::time::Duration;

use super::RunningBatch;
use crate::status::{Attempt, Tasks, Worker};

/// Workers that are on their way get this long before their absence is worth a line.
const START_UP: Duration = Duration::from_secs(3);

impl RunningBatch<'_> {
    pub(super) fn publish(&self) {
        let scheduler = &self.run.scheduler;
        let workers = scheduler.workers().iter().map(|(&id, worker)| Worker {
            name: self.run.connections.name(id).into(),
            cores: worker.capacity.cores,
            memory: worker.capacity.memory,
            tasks: (worker.attempts.iter())
                .map(|(&task, attempt)| Attempt {
                    name: self.name(task).into(),
                    threads: attempt.threads,
                    progress: attempt.progress,
                })
                .collect(),
        });
        let (total, done, running) = (self.tasks.len(), scheduler.done(), scheduler.held().count());
        let mut status = self.run.publisher.status();
        status.workers = workers.collect();
        status.workers.sort_by(|a, b| a.name.cmp(&b.name));
        status.tasks = Tasks {
            total,
            done,
            running,
            waiting: total - done - running,
        };
        status.progress = Some(scheduler.fraction_done());
        status.seconds_left = scheduler
            .time_left(self.now())
            .map(|left| left.as_secs_f64());
        drop(status);
        self.run.publisher.publish_if_due();
    }

    /// Says once why the run cannot go on, so that it never hangs in silence.
    pub(super) fn warn_if_stuck(&mut self) {
        let scheduler = &self.run.scheduler;
        let warning =
            if scheduler.workers().is_empty() && self.run.local.count == 0 && self.now() > START_UP
            {
                Some(format!(
                    "waiting for a worker: psrsm worker --join {}",
                    self.run.dir.access().display()
                ))
            } else {
                scheduler.oversized().map(|task| {
                    let megabytes = self.tasks[task.0].1.memory.div_ceil(1_000_000);
                    format!(
                        "waiting for a worker with more memory: {} needs {megabytes} MB",
                        self.name(task)
                    )
                })
            };
        if let Some(new) = warning.as_ref().filter(|_| warning != self.warning) {
            tracing::warn!("{new}");
        }
        self.warning = warning;
    }
}
