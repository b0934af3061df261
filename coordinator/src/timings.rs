//! Where a run's time went: the content of `timings.json`.

use std::time::Instant;

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Timings {
    #[serde(skip)]
    current: Option<(&'static str, Instant)>,
    wall_seconds: f64,
    /// All of the wall time that was no phase's own work: starting and stopping workers, transfer,
    /// scheduling, idle cores, checking and storing results, and assembly.
    coordination_seconds: f64,
    coordination_share: f64,
    phases: Vec<Phase>,
    /// Those computed since the coordinator last started.
    pub tasks: Vec<Task>,
}

#[derive(Serialize)]
struct Phase {
    name: &'static str,
    seconds: f64,
    /// For a batch, the loading of its inputs, and its tasks' core-seconds over the most cores that
    /// were ever connected.
    work_seconds: f64,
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
    pub fn begin_phase(&mut self, name: &'static str) {
        self.end_phase(None);
        self.current = Some((name, Instant::now()));
    }

    /// Unless it is told otherwise, all of a phase is work that any trainer would have to do, but
    /// none of assembling, which only undoes the split into tasks.
    pub fn end_phase(&mut self, work_seconds: Option<f64>) {
        if let Some((name, began)) = self.current.take() {
            let seconds = began.elapsed().as_secs_f64();
            let own = if name == "assembling" { 0.0 } else { seconds };
            self.phases.push(Phase {
                name,
                seconds,
                work_seconds: work_seconds.unwrap_or(own),
            });
        }
    }

    pub fn close(&mut self, wall_seconds: f64) {
        let work: f64 = self.phases.iter().map(|phase| phase.work_seconds).sum();
        self.wall_seconds = wall_seconds;
        self.coordination_seconds = (wall_seconds - work).max(0.0);
        self.coordination_share = self.coordination_seconds / wall_seconds;
    }
}
