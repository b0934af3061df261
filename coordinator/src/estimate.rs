//! What a run will take, before it starts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base::Store;
use nix::sys::resource::{UsageWho, getrusage};
use pipeline::Batch;
use serde::Serialize;

use crate::local::Size;

#[derive(Clone, Debug, Default, Serialize)]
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
    pub fn of(batches: &[Batch], results: &Store, local: Size) -> Self {
        let mut estimate = Self {
            cores: local.cores,
            seconds: (local.cores > 0).then_some(0.0),
            coordinator_bytes: peak_bytes(),
            ..Self::default()
        };
        (batches.iter()).for_each(|batch| estimate.add(batch, results, local));
        estimate
    }

    fn add(&mut self, batch: &Batch, results: &Store, local: Size) {
        let (mut to_do, done) = batch.to_do(results);
        self.tasks += to_do.len() + done;
        self.reused += done;
        let costs = to_do.iter().map(|task| task.core_seconds());
        let (all, longest) = (costs.clone().sum::<f64>(), costs.fold(0.0, f64::max));
        self.core_seconds += all;
        if let Some(seconds) = &mut self.seconds {
            let threads = local.threads.min(local.cores);
            *seconds += (all / local.cores as f64).max(longest / threads as f64);
        }
        to_do.sort_by_key(|task| Reverse(task.memory));
        // Each worker holds one copy of an input, however many of its tasks read it.
        let (mut readers, mut peak) = (BTreeMap::new(), 0);
        for task in to_do.iter().take(local.count * local.threads) {
            let readers = readers.entry(task.data()).or_insert(0);
            *readers += 1;
            peak += task.memory
                - if *readers > local.count {
                    task.data_bytes
                } else {
                    0
                };
        }
        let largest = to_do.first().map_or(0, |task| task.memory);
        self.task_bytes = self.task_bytes.max(largest);
        self.worker_bytes = (self.worker_bytes.max(peak)).min(local.count as u64 * local.memory);
    }
}

fn peak_bytes() -> u64 {
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64 * unit)
}
