//! Tasks, with what a scheduler and a person need to know of them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base::{Digest, Store};

use crate::task::Task;

/// Of one core of this machine.
static WORK_PER_SECOND: LazyLock<f64> = LazyLock::new(svm::work_per_second);

#[derive(Clone)]
pub struct CostedTask {
    pub name: String,
    pub task: Task,
    /// In the unit of `svm::work_per_second`.
    pub work: f64,
    /// Peak bytes, with the result and all but the bulk inputs.
    pub memory: u64,
    /// The part of that which is its first input, and which a worker's tasks share.
    pub data_bytes: u64,
}

/// Tasks that do not need each other's results.
pub struct Batch {
    /// As `status` shows it, such as "training".
    pub phase: &'static str,
    pub tasks: Vec<CostedTask>,
}

impl CostedTask {
    /// The key of its first input.
    pub fn data(&self) -> Option<Digest> {
        self.task.inputs().first().copied()
    }

    /// On this machine.
    pub fn core_seconds(&self) -> f64 {
        self.work / *WORK_PER_SECOND
    }
}

impl Batch {
    /// Largest first, which is the best order for a job array too.
    pub(crate) fn new(phase: &'static str, mut tasks: Vec<CostedTask>) -> Self {
        tasks.sort_by(|a, b| b.work.total_cmp(&a.work));
        Self { phase, tasks }
    }

    /// The tasks that have no result yet, and how many have one. Tasks with one key are one task.
    pub fn to_do(&self, results: &Store) -> (Vec<&CostedTask>, usize) {
        let mut tasks = BTreeMap::from_iter(self.tasks.iter().map(|task| (task.task.key(), task)));
        let done = tasks
            .extract_if(.., |&key, _| results.contains(key))
            .count();
        (tasks.into_values().collect(), done)
    }
}
