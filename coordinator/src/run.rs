//! What lasts from one batch of a job to the next.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use anyhow::{Result, ensure};
use pipeline::RunDir;
use tokio::runtime::Handle;

use crate::connections::Connections;
use crate::events::Event;
use crate::inputs::Inputs;
use crate::local::Size;
use crate::publisher::Publisher;
use crate::scheduler::Scheduler;
use crate::timings::Timings;

/// Made by [`coordinate`](crate::coordinate()), and used on the job's own thread.
pub struct Run {
    pub(crate) dir: RunDir,
    pub(crate) publisher: Arc<Publisher>,
    pub(crate) inputs: Arc<Inputs>,
    pub(crate) local: Size,
    pub(crate) expects_remote_workers: bool,
    pub(crate) scheduler: Scheduler,
    pub(crate) connections: Connections,
    /// Events wait here between batches.
    pub(crate) events: mpsc::Receiver<Event>,
    pub(crate) sender: mpsc::Sender<Event>,
    pub(crate) runtime: Handle,
    pub(crate) started: Instant,
    pub(crate) timings: Timings,
    pub(crate) model: Option<PathBuf>,
}

/// A failure that starting the coordinator again would not mend, so workers need not wait for that.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct PermanentFailure(pub String);

impl Run {
    /// The job's product, for workers that go on to serve it.
    pub fn offer_model(&mut self, path: &Path) {
        self.model = Some(path.to_owned());
    }

    pub(crate) fn enter(&mut self, phase: &'static str) {
        self.timings.begin_phase(phase);
        let mut status = self.publisher.status();
        (status.phase, status.progress, status.seconds_left) = (phase.into(), None, None);
        drop(status);
        self.publisher.publish_if_due();
    }

    /// A larger worker may yet join from outside, but the local ones will not grow.
    pub(crate) fn ensure_room(&self, task_bytes: u64) -> Result<()> {
        ensure!(
            self.expects_remote_workers || task_bytes <= self.local.memory,
            "the largest task needs {} MB and a worker may use {} MB: \
             give the run more memory, or use fewer workers, more bins or fewer features",
            task_bytes.div_ceil(1_000_000),
            self.local.memory / 1_000_000
        );
        Ok(())
    }
}
