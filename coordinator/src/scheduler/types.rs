//! What the scheduler is told, and what it answers.

use std::time::Duration;

use base::Digest;

/// An index into the current batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId(pub usize);

/// A worker process, through all its connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkerId(pub u64);

/// All that the scheduler knows of a task.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// Estimated seconds on one core; positive.
    pub cost: f64,
    pub memory: u64,
    /// Its main input, which a worker keeps.
    pub data: Option<Digest>,
    /// The part of `memory` that is this input, which tasks on one worker share.
    pub data_bytes: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub cores: usize,
    pub memory: u64,
}

/// A worker's lease on a task.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt {
    /// None while the result is on its way.
    pub threads: usize,
    pub progress: f64,
    pub since: Duration,
    /// Of the result, which the worker holds until it is stored.
    pub result_bytes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// With this many threads.
    Start(WorkerId, TaskId, usize),
    /// To this many threads.
    Widen(WorkerId, TaskId, usize),
    Cancel(WorkerId, TaskId),
    /// Its lease ran out: hang up, so that it starts a new connection if it is alive.
    Evict(WorkerId),
    Abort(TaskId, Reason),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Failed {
        times: usize,
        worker: WorkerId,
        cause: String,
    },
    WorkersDied {
        deaths: usize,
    },
    Conflict {
        first: WorkerId,
        second: WorkerId,
    },
}
