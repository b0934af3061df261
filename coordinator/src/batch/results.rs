//! A delivered result is checked, then stored, and only then counted and acknowledged.

use std::time::Instant;

use anyhow::{Context, Result};
use base::Digest;
use bytes::Bytes;
use proto::training::Label;
use tokio::sync::oneshot;

use super::Batch;
use crate::scheduler::{TaskId, WorkerId};
use crate::service::Event;
use crate::timings;

pub struct Checked {
    task: TaskId,
    label: Label,
    seconds: f64,
    /// An error is the disk's, not the worker's.
    verdict: std::io::Result<Verdict>,
}

enum Verdict {
    Sound(Digest),
    Wrong(anyhow::Error),
}

impl Batch<'_> {
    /// In the background, so that other workers need not wait for the disk.
    pub(super) fn check(&mut self, label: Label, result: Bytes, receipt: oneshot::Sender<()>) {
        let Some(task) = self.id(label.task.clone()) else {
            // Of an earlier batch, or of a run with other inputs.
            let _ = receipt.send(());
            return;
        };
        let (key, planned) = self.tasks[task.0].clone();
        let is_new = !self.run.scheduler.is_done(task);
        let worker = self
            .run
            .connections
            .name(WorkerId(label.instance))
            .to_owned();
        let (inputs, events) = (self.run.inputs.clone(), self.run.sender.clone());
        self.checks_under_way += 1;
        self.run.runtime.spawn_blocking(move || {
            let began = Instant::now();
            let verdict = match planned.task.check(&|key| inputs.get(key), &result) {
                Err(error) => Ok(Verdict::Wrong(error)),
                Ok(()) if is_new => inputs
                    .results
                    .put(key, &worker, &result)
                    .map(|()| Verdict::Sound(Digest::of(&result))),
                Ok(()) => Ok(Verdict::Sound(Digest::of(&result))),
            };
            if verdict.is_ok() {
                let _ = receipt.send(());
            }
            let seconds = began.elapsed().as_secs_f64();
            let _ = events.send(Event::Checked(Checked {
                task,
                label,
                seconds,
                verdict,
            }));
        });
    }

    pub(super) fn count(&mut self, checked: Checked) -> Result<()> {
        let Checked {
            task,
            label,
            seconds,
            verdict,
        } = checked;
        let worker = WorkerId(label.instance);
        self.checks_under_way -= 1;
        let failure = || {
            format!(
                "cannot store {} (the same command resumes the run)",
                self.name(task)
            )
        };
        let digest = match verdict.with_context(failure)? {
            Verdict::Sound(digest) => digest,
            Verdict::Wrong(error) => {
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
            self.core_seconds += label.core_seconds;
            self.run.timings.tasks.push(timings::Task {
                name: self.name(task).into(),
                worker: self.run.connections.name(worker).into(),
                estimated_core_seconds: self.tasks[task.0].1.core_seconds(),
                core_seconds: label.core_seconds,
                fetch_seconds: label.fetch_seconds,
                compute_seconds: label.compute_seconds,
                store_seconds: seconds,
                finished_at: self.now().as_secs_f64(),
            });
        }
        self.run
            .scheduler
            .succeeded(worker, task, digest, Some(label.core_seconds));
        Ok(())
    }
}
