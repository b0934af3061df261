//! What a run will take, before it starts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use nix::sys::resource::{UsageWho, getrusage};
use serde::Serialize;

use crate::plan::Planned;

#[derive(Clone, Debug, Serialize)]
pub struct Estimate {
    pub tasks: usize,
    /// Tasks whose results the run directory holds already. The figures below leave them out.
    pub reused: usize,
    pub core_seconds: f64,
    /// Of the local workers.
    pub cores: usize,
    /// On those cores, if there are any.
    pub seconds: Option<f64>,
    /// The least that a worker must have.
    pub task_bytes: u64,
    /// Of the local workers together, at their peak.
    pub worker_bytes: u64,
    /// Measured: its peak comes while it reads the corpus.
    pub coordinator_bytes: u64,
}

impl Estimate {
    /// The batches run one after another.
    pub fn of(
        batches: &[pipeline::Batch],
        results: &base::Store,
        local: &crate::LocalWorkers,
    ) -> Self {
        batches.iter().fold(Self::new(0, &[], local), |sum, batch| {
            let (to_do, done) = batch.to_do(results);
            let own = Self::new(to_do.len() + done, &to_do, local);
            Self {
                tasks: sum.tasks + own.tasks,
                reused: sum.reused + own.reused,
                core_seconds: sum.core_seconds + own.core_seconds,
                seconds: sum.seconds.zip(own.seconds).map(|(a, b)| a + b),
                task_bytes: sum.task_bytes.max(own.task_bytes),
                worker_bytes: sum.worker_bytes.max(own.worker_bytes),
                ..own
            }
        })
    }

    pub(crate) fn new(tasks: usize, to_do: &[&Planned], local: &crate::LocalWorkers) -> Self {
        let local = local.size;
        let (cores, threads) = (local.cores, local.threads.min(local.cores));
        let costs = to_do.iter().map(|task| task.core_seconds());
        let (core_seconds, longest) = (
            costs.clone().fold(0.0, |a, b| a + b),
            costs.fold(0.0, f64::max),
        );
        let mut largest = to_do.to_vec();
        largest.sort_by_key(|task| Reverse(task.memory));
        // Each worker holds one copy of an input, however many of its tasks read it.
        let mut readers = BTreeMap::new();
        let at_once = largest
            .iter()
            .take(local.count * local.threads)
            .map(|task| {
                let readers = readers.entry(task.data()).or_insert(0);
                *readers += 1;
                if *readers <= local.count {
                    task.memory
                } else {
                    task.memory - task.data_bytes
                }
            });
        let peak: u64 = at_once.sum();
        Self {
            tasks,
            reused: tasks - to_do.len(),
            core_seconds,
            cores,
            seconds: (cores > 0)
                .then(|| (core_seconds / cores as f64).max(longest / threads as f64)),
            task_bytes: largest.first().map_or(0, |task| task.memory),
            worker_bytes: peak.min(local.count as u64 * local.memory),
            coordinator_bytes: peak_bytes(),
        }
    }
}

fn peak_bytes() -> u64 {
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64 * unit)
}
