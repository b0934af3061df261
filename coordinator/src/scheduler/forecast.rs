//! How far a batch has come, and how long it has to go.

use std::time::Duration;

use super::{Scheduler, TaskId, Worker};

const TELLING_AGE: Duration = Duration::from_secs(3);
const TELLING_PROGRESS: f64 = 0.1;

/// Real seconds per estimated second, learned from the finished tasks.
#[derive(Default)]
pub(super) struct Pace {
    estimated: f64,
    spent: f64,
    /// Some attempt began before we knew of it, so its age says nothing.
    pub adopted: bool,
}

impl Pace {
    pub fn observe(&mut self, estimated: f64, spent: f64) {
        self.estimated += estimated;
        self.spent += spent;
    }

    pub fn seconds(&self, cost: f64) -> f64 {
        if self.estimated > 0.0 {
            cost * self.spent / self.estimated
        } else {
            cost
        }
    }
}

impl Scheduler {
    fn ids(&self) -> impl Iterator<Item = TaskId> {
        (0..self.tasks.len()).map(TaskId)
    }

    pub fn done(&self) -> usize {
        self.ids().filter(|&task| self.is_done(task)).count()
    }

    pub fn held(&self) -> usize {
        self.tasks
            .iter()
            .filter(|task| !task.holders.is_empty())
            .count()
    }

    pub fn cores(&self) -> usize {
        self.workers
            .values()
            .map(|worker| worker.capacity.cores)
            .sum()
    }

    /// Weighted by cost.
    pub fn fraction_done(&self) -> f64 {
        let total: f64 = self.tasks.iter().map(|task| task.demand.cost).sum();
        if total > 0.0 {
            1.0 - self.cost_left() / total
        } else {
            1.0
        }
    }

    /// Unknown while there is no worker.
    pub fn time_left(&self, now: Duration) -> Option<Duration> {
        let widest = self
            .workers
            .values()
            .map(|worker| worker.capacity.cores)
            .max()?;
        let longest = self.costs_left().fold(0.0, f64::max) / widest as f64;
        let cost = longest.max(self.cost_left() / self.cores() as f64);
        let seconds = if self.pace.estimated > 0.0 || self.pace.adopted {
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
                let estimated = attempt.progress * self.tasks[task.0].demand.cost;
                pace.observe(estimated, age.as_secs_f64() * attempt.threads as f64);
            }
        }
        pace
    }

    /// An unfinished task that needs more memory than any of the connected workers has.
    pub fn oversized(&self) -> Option<TaskId> {
        let most = self
            .workers
            .values()
            .map(|worker| worker.capacity.memory)
            .max()?;
        self.ids()
            .find(|&task| !self.is_done(task) && self.tasks[task.0].demand.memory > most)
    }

    /// Of the attempt that is furthest along.
    pub(super) fn progress(&self, task: TaskId) -> f64 {
        let holders = self.tasks[task.0].holders.iter();
        let attempts = holders.map(|worker| self.workers[worker].attempts[&task].progress);
        attempts.fold(if self.is_done(task) { 1.0 } else { 0.0 }, f64::max)
    }

    fn costs_left(&self) -> impl Iterator<Item = f64> {
        self.ids()
            .map(|task| self.tasks[task.0].demand.cost * (1.0 - self.progress(task)))
    }

    pub(super) fn cost_left(&self) -> f64 {
        self.costs_left().sum()
    }
}
