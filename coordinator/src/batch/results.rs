//! A delivered result is checked, then stored, and only then counted and acknowledged.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use base::Digest;

use super::RunningBatch;
use crate::events::{Checked, Delivered, Event};
use crate::scheduler::WorkerId;
use crate::timings;

impl RunningBatch<'_> {
    /// In the background, so that other workers need not wait for the disk.
    pub(super) fn check(&mut self, delivered: Delivered) {
        let Delivered {
            header,
            result,
            memory,
            receipt,
        } = delivered;
        let Some(task) = self.id(header.task.clone()) else {
            // Of an earlier batch, or of a run with other inputs.
            let _ = receipt.send(());
            return;
        };
        let (key, costed) = self.tasks[task.0].clone();
        let is_new = !self.run.scheduler.is_done(task);
        let worker = self
            .run
            .connections
            .name(WorkerId(header.instance))
            .to_owned();
        let (inputs, events) = (self.run.inputs.clone(), self.run.sender.clone());
        self.checks_under_way += 1;
        self.run.runtime.spawn_blocking(move || {
            let began = Instant::now();
            let check = AssertUnwindSafe(|| costed.task.check(&|key| inputs.get(key), &result));
            let checked =
                catch_unwind(check).unwrap_or_else(|_| Err(anyhow!("its check panicked")));
            let stored = match checked {
                Ok(()) if is_new => inputs.results.put(key, &worker, &result),
                _ => Ok(()),
            };
            let outcome = stored.map(|()| checked.map(|()| Digest::of(&result)));
            drop((result, memory));
            if outcome.is_ok() {
                let _ = receipt.send(());
            }
            let seconds = began.elapsed().as_secs_f64();
            let _ = events.send(Event::Checked(Checked {
                task,
                header,
                seconds,
                outcome,
            }));
        });
    }

    pub(super) fn count(&mut self, checked: Checked) -> Result<()> {
        let Checked {
            task,
            header,
            seconds,
            outcome,
        } = checked;
        let worker = WorkerId(header.instance);
        self.checks_under_way -= 1;
        let failure = || {
            format!(
                "cannot store {} (the same command resumes the run)",
                self.name(task)
            )
        };
        let digest = match outcome.with_context(failure)? {
            Ok(digest) => digest,
            Err(error) => {
                self.failed(
                    worker,
                    task,
                    format!("its result is wrong: {error:#}"),
                    false,
                );
                return Ok(());
            }
        };
        if !self.run.scheduler.is_done(task) {
            tracing::debug!("{} is done", self.name(task));
            self.core_seconds += header.core_seconds;
            self.run.timings.tasks.push(timings::Task {
                name: self.name(task).into(),
                worker: self.run.connections.name(worker).into(),
                estimated_core_seconds: self.tasks[task.0].1.core_seconds(),
                core_seconds: header.core_seconds,
                fetch_seconds: header.fetch_seconds,
                compute_seconds: header.compute_seconds,
                store_seconds: seconds,
                finished_at: self.now().as_secs_f64(),
            });
        }
        self.run
            .scheduler
            .succeeded(worker, task, digest, Some(header.core_seconds));
        Ok(())
    }
}
