//! Where a run's time went: the content of `timings.json`.

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Timings {
    wall_seconds: f64,
    /// All of the wall time that was no phase's own work: starting and stopping workers, transfer,
    /// scheduling, idle cores, checking and storing results, and assembly.
    coordination_seconds: f64,
    coordination_share: f64,
    pub phases: Vec<Phase>,
    /// Those computed since the coordinator last started.
    pub tasks: Vec<Task>,
}

#[derive(Serialize)]
pub struct Phase {
    pub name: String,
    pub seconds: f64,
    /// For a batch, its tasks' core-seconds over the most cores that were ever connected.
    pub work_seconds: f64,
}

#[derive(Serialize)]
pub struct Task {
    pub name: String,
    pub worker: String,
    pub estimated_core_seconds: f64,
    pub core_seconds: f64,
    pub fetch_seconds: f64,
    pub compute_seconds: f64,
    /// Checking the result and writing it to disk.
    pub store_seconds: f64,
    /// Since the coordinator started.
    pub finished_at: f64,
}

impl Timings {
    pub fn close(&mut self, wall_seconds: f64) {
        let work: f64 = self.phases.iter().map(|phase| phase.work_seconds).sum();
        self.wall_seconds = wall_seconds;
        self.coordination_seconds = (wall_seconds - work).max(0.0);
        self.coordination_share = self.coordination_seconds / wall_seconds;
    }
}
