//! How a run stands: what `psrsm status` prints, and the metrics are made from.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use pipeline::RunDir;
use pipeline::array::Array;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub state: State,
    /// What the coordinator is or was last doing, such as "training".
    pub phase: String,
    /// Of this phase, weighted by cost, if it can be told.
    pub progress: Option<f64>,
    pub seconds_left: Option<f64>,
    pub tasks: Tasks,
    pub workers: Vec<Worker>,
    /// These three count since the coordinator last started.
    pub failed_attempts: u64,
    pub lost_workers: u64,
    pub sent_bytes: u64,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Running,
    Finished,
    Failed,
    /// By a signal or a crash.
    Stopped,
    /// For a job array.
    Planned,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tasks {
    pub total: usize,
    pub done: usize,
    pub running: usize,
    pub waiting: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    pub name: String,
    pub cores: usize,
    pub memory: u64,
    pub tasks: Vec<Attempt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub name: String,
    pub threads: usize,
    pub progress: f64,
}

impl Status {
    /// From files alone, so it works on any node that sees the directory.
    pub fn read(run_dir: &Path) -> Result<Self> {
        let dir = RunDir::existing(run_dir)?;
        let (path, alive) = (dir.status(), dir.has_owner());
        let failure = || format!("cannot read {}", path.display());
        let mut status: Self = match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).with_context(failure)?,
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).with_context(failure);
            }
            Err(_) if !alive && dir.plan().exists() => {
                return Ok(Self::of_array(&Array::read(&dir)?));
            }
            Err(_) => Self::default(),
        };
        if status.state == State::Running && !alive {
            status.end(State::Stopped);
        }
        Ok(status)
    }

    fn of_array(array: &Array) -> Self {
        let (total, waiting) = (array.batch.tasks.len(), array.missing.len());
        let all: f64 = array.batch.tasks.iter().map(|task| task.work).sum();
        let left: f64 = array.to_do().map(|task| task.work).sum();
        Self {
            state: State::Planned,
            phase: array.batch.phase.into(),
            progress: Some(1.0 - left / all),
            tasks: Tasks {
                total,
                done: total - waiting,
                running: 0,
                waiting,
            },
            ..Self::default()
        }
    }

    pub(crate) fn end(&mut self, state: State) {
        self.state = state;
        self.workers.clear();
        self.seconds_left = None;
        self.tasks.waiting += std::mem::take(&mut self.tasks.running);
        if state == State::Finished {
            self.progress = Some(1.0);
        }
    }
}
