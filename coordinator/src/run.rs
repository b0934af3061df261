//! What a job works with: phases, of which some are batches of tasks for the workers.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::Result;
use base::Digest;
use bytes::Bytes;
use tokio::runtime::Handle;

use crate::LocalWorkers;
use crate::batch::Batch;
use crate::board::Board;
use crate::connections::Connections;
use crate::plan::Planned;
use crate::run_dir::RunDir;
use crate::scheduler::Scheduler;
use crate::service::{Event, Inputs};
use crate::timings::{Phase, Timings};

/// Made by [`coordinate`](crate::coordinate), and used on the job's own thread.
pub struct Run {
    pub(crate) dir: RunDir,
    pub(crate) board: Arc<Board>,
    pub(crate) inputs: Arc<Inputs>,
    pub(crate) local: Arc<LocalWorkers>,
    pub(crate) expects_remote_workers: bool,
    pub(crate) scheduler: Scheduler,
    pub(crate) connections: Connections,
    /// Events wait here between batches.
    pub(crate) events: mpsc::Receiver<Event>,
    pub(crate) sender: mpsc::Sender<Event>,
    pub(crate) runtime: Handle,
    pub(crate) started: Instant,
    pub(crate) timings: Timings,
    /// The job's product, for workers that go on to serve it.
    pub(crate) model: Option<PathBuf>,
}

/// A failure that starting the coordinator again would not mend, so workers need not wait for that.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Hopeless(pub String);

impl Run {
    /// Has the workers compute whatever the run directory lacks of the tasks' results.
    pub(crate) fn compute(
        &mut self,
        phase: &str,
        tasks: Vec<Planned>,
        inputs: impl IntoIterator<Item = (Digest, Bytes)>,
    ) -> Result<()> {
        self.inputs.offer(inputs);
        let began = self.enter(phase);
        let work_seconds = Batch::new(self, tasks)?.complete()?;
        self.record(phase, began, work_seconds);
        Ok(())
    }

    /// A step of the coordinator's own that any trainer would need, such as reading the corpus.
    pub(crate) fn work<T>(
        &mut self,
        phase: &str,
        step: impl FnOnce(&dyn base::Monitor) -> Result<T>,
    ) -> Result<T> {
        let product = self.overhead(phase, step)?;
        let timing = self
            .timings
            .phases
            .last_mut()
            .expect("it was just recorded");
        timing.work_seconds = timing.seconds;
        Ok(product)
    }

    /// A step of the coordinator's own that counts as coordination.
    pub(crate) fn overhead<T>(
        &mut self,
        phase: &str,
        step: impl FnOnce(&dyn base::Monitor) -> Result<T>,
    ) -> Result<T> {
        let began = self.enter(phase);
        self.board.publish_if_due();
        let product = step(&*self.board)?;
        self.record(phase, began, 0.0);
        Ok(product)
    }

    fn enter(&self, phase: &str) -> Instant {
        let mut status = self.board.status();
        (status.phase, status.progress, status.seconds_left) = (phase.into(), None, None);
        Instant::now()
    }

    fn record(&mut self, phase: &str, began: Instant, work_seconds: f64) {
        let seconds = began.elapsed().as_secs_f64();
        self.timings.phases.push(Phase {
            name: phase.into(),
            seconds,
            work_seconds,
        });
    }
}
