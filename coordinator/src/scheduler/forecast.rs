//! How far a batch has come, and how long it has to go.

use std::time::Duration;

use super::pace::Pace;
use super::{Capacity, Scheduler, TaskId, Worker};

const TELLING_AGE: Duration = Duration::from_secs(3);
const TELLING_PROGRESS: f64 = 0.1;

impl Scheduler {
    pub fn done(&self) -> usize {
        self.tasks.done
    }

    /// The tasks that some worker holds, each once.
    pub fn held(&self) -> impl Iterator<Item = TaskId> {
        self.workers.iter().flat_map(move |(id, worker)| {
            let tasks = worker.attempts.keys().copied();
            tasks.filter(move |&task| self.tasks[task].holders.first() == Some(id))
        })
    }

    fn capacities(&self) -> impl Iterator<Item = Capacity> {
        self.workers.values().map(|worker| worker.capacity)
    }

    pub fn cores(&self) -> usize {
        self.capacities().map(|capacity| capacity.cores).sum()
    }

    /// Weighted by cost.
    pub fn fraction_done(&self) -> f64 {
        match self.tasks.len() {
            0 => 1.0,
            _ => (1.0 - self.cost_left() / self.tasks.total_cost).max(0.0),
        }
    }

    /// Unknown while there is no worker.
    pub fn time_left(&self, now: Duration) -> Option<Duration> {
        let widest = self.capacities().map(|capacity| capacity.cores).max()?;
        let candidates = self.held().chain(self.tasks.waiting().next());
        let longest = self.costs_left(candidates).fold(0.0, f64::max) / widest as f64;
        let cost = longest.max(self.cost_left() / self.cores() as f64);
        let seconds = if self.pace.is_known() || self.adopted {
            self.pace.seconds(cost)
        } else {
            self.early_pace(now).seconds(cost)
        };
        Duration::try_from_secs_f64(seconds).ok()
    }

    /// Before any task has finished, from those that are well under way.
    fn early_pace(&self, now: Duration) -> Pace {
        let mut pace = Pace::default();
        for (task, attempt) in self.workers.values().flat_map(Worker::running) {
            let age = now.saturating_sub(attempt.since);
            if age >= TELLING_AGE && attempt.progress >= TELLING_PROGRESS {
                let estimated = attempt.progress * self.tasks[*task].demand.cost;
                pace.observe(estimated, age.as_secs_f64() * attempt.threads as f64);
            }
        }
        pace
    }

    /// A waiting task that needs more memory than any of the connected workers has.
    pub fn oversized(&self) -> Option<TaskId> {
        let most = self.capacities().map(|capacity| capacity.memory).max()?;
        let largest = self.tasks.waiting_within(u64::MAX).next();
        largest.filter(|&task| self.tasks[task].demand.memory > most)
    }

    fn costs_left(&self, tasks: impl Iterator<Item = TaskId>) -> impl Iterator<Item = f64> {
        tasks.map(|task| self.tasks[task].demand.cost * (1.0 - self.progress(task)))
    }

    pub(super) fn cost_left(&self) -> f64 {
        self.tasks.waiting_cost + self.costs_left(self.held()).sum::<f64>()
    }
}
