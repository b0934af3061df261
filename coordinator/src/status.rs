//! How a run stands: what `psrsm status` prints, and the metrics are made from.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::array::Job;
use crate::run_dir::RunDir;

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
        if !path.exists() && !alive && dir.plan().exists() {
            return Self::of_plan(&dir);
        }
        let parse = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        let mut status = match path.exists() {
            true => parse().with_context(|| format!("cannot read {}", path.display()))?,
            false => Self::default(),
        };
        if status.state == State::Running && !alive {
            status.end(State::Stopped);
        }
        Ok(status)
    }

    fn of_plan(dir: &RunDir) -> Result<Self> {
        let (tasks, results) = (Job::open(&dir.plan())?.elements(), dir.results());
        let done: Vec<_> = tasks.iter().filter(|task| task.is_done(&results)).collect();
        let work: f64 = tasks.iter().map(|task| task.core_seconds()).sum();
        Ok(Self {
            state: State::Planned,
            phase: "training".into(),
            progress: Some(done.iter().fold(0.0, |sum, task| sum + task.core_seconds()) / work),
            tasks: Tasks {
                total: tasks.len(),
                done: done.len(),
                running: 0,
                waiting: tasks.len() - done.len(),
            },
            ..Self::default()
        })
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
