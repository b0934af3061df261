//! Where a live run posts its status: for its own terminal, `status.json` and the metrics.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use base::atomic::AtomicFile;

use crate::estimate::Estimate;
use crate::status::{State, Status};

/// The least time between two publications of progress.
pub const REFRESH: Duration = Duration::from_millis(200);

/// Whoever started the run.
pub trait Observer: Send + Sync {
    /// Once, before the first task.
    fn estimate(&self, estimate: &Estimate);
    fn status(&self, status: &Status);
}

pub struct Publisher {
    pub observer: Box<dyn Observer>,
    file: PathBuf,
    status: Mutex<Status>,
    published: Mutex<Option<Instant>>,
    cancelled: AtomicBool,
}

impl Publisher {
    pub fn new(file: PathBuf, observer: Box<dyn Observer>) -> Self {
        let published = Mutex::default();
        Self {
            observer,
            file,
            status: Mutex::default(),
            published,
            cancelled: false.into(),
        }
    }

    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.status.lock().expect("no holder panics")
    }

    pub fn is_due(&self) -> bool {
        self.published
            .try_lock()
            .is_ok_and(|published| published.is_none_or(|last| last.elapsed() >= REFRESH))
    }

    /// Replacing a file can take milliseconds, which a short run would notice.
    pub fn publish_if_due(&self) {
        if self.is_due() {
            self.publish();
        }
    }

    pub fn publish_end(&self, state: State, error: Option<String>) {
        self.status().error = error;
        self.status().end(state);
        self.publish();
    }

    fn publish(&self) {
        let mut published = self.published.lock().expect("no holder panics");
        let status = self.status().clone();
        self.observer.status(&status);
        // A full disk is reported by the next write that matters.
        if let Err(error) = write_report(&self.file, &status) {
            tracing::debug!("{error:#}");
        }
        *published = Some(Instant::now());
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }
}

impl base::Monitor for Publisher {
    fn progress(&self, fraction: f64) {
        if self.is_due() {
            self.status().progress = Some(fraction);
            self.publish();
        }
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

/// For a report that no result depends on, so it does not wait for the disk.
pub fn write_report(path: &Path, report: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(&serde_json::to_vec_pretty(report)?)?;
    Ok(file.commit_unsynced()?)
}
