//! Who computes what, and when. A state machine: events in, commands out, no clock and no sockets.
//!
//! Each event is a method. After any number of them, [`Scheduler::dispatch`] places the work.

mod forecast;
mod pace;
mod packing;
mod placement;
mod tasks;
#[cfg(test)]
mod tests;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use base::Digest;

use pace::Pace;
use tasks::Tasks;
pub use types::{Attempt, Capacity, Command, Demand, Reason, TaskId, WorkerId};

/// A task that failed this often, and on every worker that it fits, ends the run.
const FAILURES: usize = 3;
/// So does one that failed this often, however many workers have yet to try it.
const FAILURES_ANYWHERE: usize = 10;
/// So does one under which this many workers died.
const DEATHS: usize = 10;

/// Time is whatever has passed since some fixed moment.
#[derive(Default)]
pub struct Scheduler {
    lease: Duration,
    tasks: Tasks,
    workers: BTreeMap<WorkerId, Worker>,
    /// The workers that were lost while computing a task, and have not returned.
    deaths: BTreeSet<(TaskId, WorkerId)>,
    pace: Pace,
    /// Some attempt began before we knew of it, so its age says nothing of the pace.
    adopted: bool,
    commands: Vec<Command>,
}

pub struct Worker {
    pub capacity: Capacity,
    pub attempts: BTreeMap<TaskId, Attempt>,
    heard: Duration,
    data: BTreeSet<Digest>,
}

impl Scheduler {
    /// A worker that is silent for `lease` loses its tasks.
    pub fn new(lease: Duration) -> Self {
        Self {
            lease,
            ..Self::default()
        }
    }

    /// Replaces a finished batch of tasks with a new one. The workers stay.
    pub fn begin(&mut self, demands: impl IntoIterator<Item = Demand>) {
        self.tasks = Tasks::new(demands);
        (self.deaths, self.pace, self.adopted) = Default::default();
    }

    /// A new connection. `kept` is what the worker went on with since its last one.
    pub fn joined(
        &mut self,
        worker: WorkerId,
        capacity: Capacity,
        kept: impl IntoIterator<Item = (TaskId, Attempt)>,
        now: Duration,
    ) {
        self.left(worker);
        let state = Worker {
            capacity,
            attempts: BTreeMap::new(),
            heard: now,
            data: BTreeSet::new(),
        };
        self.workers.insert(worker, state);
        self.deaths.retain(|&(_, dead)| dead != worker);
        for (task, attempt) in kept {
            self.adopt(worker, task, attempt);
        }
    }

    /// Of the attempts at one task, only the one furthest along goes on.
    fn adopt(&mut self, worker: WorkerId, task: TaskId, attempt: Attempt) {
        let state = &self.workers[&worker];
        let fits = attempt.threads <= state.free_cores() && self.fits(state, task);
        let goes_on = attempt.threads == 0 || (fits && attempt.progress >= self.progress(task));
        if self.is_done(task) || !goes_on {
            self.commands.push(Command::Cancel(worker, task));
        } else {
            self.cancel_everywhere(task);
            self.hold(worker, task, attempt);
            self.adopted = true;
        }
    }

    /// Any message renews the lease.
    pub fn heard(&mut self, worker: WorkerId, now: Duration) {
        if let Some(worker) = self.workers.get_mut(&worker) {
            worker.heard = now;
        }
    }

    pub fn progressed(&mut self, worker: WorkerId, task: TaskId, progress: f64) {
        if let Some(attempt) = self.attempt(worker, task) {
            attempt.progress = attempt.progress.max(progress.min(1.0));
        }
    }

    /// The task's cores are free, and its memory but for the result, which has yet to arrive.
    pub fn computed(&mut self, worker: WorkerId, task: TaskId, result_bytes: u64) {
        if let Some(attempt) = self.attempt(worker, task) {
            (attempt.threads, attempt.progress, attempt.result_bytes) = (0, 1.0, result_bytes);
        }
    }

    /// A result with this digest passed its check and is stored. It counts whether or not the
    /// worker still held the task. `core_seconds` is unknown for one that an earlier run stored.
    pub fn succeeded(
        &mut self,
        worker: WorkerId,
        task: TaskId,
        digest: Digest,
        core_seconds: Option<f64>,
    ) {
        self.cancel_everywhere(task);
        match self.tasks[task].result {
            None => {
                self.tasks
                    .update(task, |task| task.result = Some((digest, worker)));
                if let Some(spent) = core_seconds {
                    self.pace.observe(self.tasks[task].demand.cost, spent);
                }
            }
            Some((known, first)) if known != digest => {
                let reason = Reason::Conflict {
                    first,
                    second: worker,
                };
                self.commands.push(Command::Abort(task, reason));
            }
            Some(_) => {}
        }
    }

    /// The worker reported a failure, or its result did not pass the check.
    pub fn failed(&mut self, worker: WorkerId, task: TaskId, cause: String, permanent: bool) {
        if self.tasks[task].holders.contains(&worker) {
            self.cancel(worker, task);
        }
        if self.is_done(task) {
            return;
        }
        self.tasks.update(task, |task| task.failed_on.push(worker));
        let times = self.tasks[task].failed_on.len();
        let tried_everywhere = times >= FAILURES && !self.has_fresh_worker(task);
        if permanent || tried_everywhere || times >= FAILURES_ANYWHERE {
            let reason = Reason::Failed {
                times,
                worker,
                cause,
            };
            self.commands.push(Command::Abort(task, reason));
        }
    }

    /// The worker said goodbye.
    pub fn left(&mut self, worker: WorkerId) {
        let attempts = self.workers.remove(&worker).map(|state| state.attempts);
        for task in attempts.unwrap_or_default().into_keys() {
            self.tasks.update(task, |task| task.holders.remove(&worker));
        }
    }

    /// The connection broke. One of its tasks may have killed it, by using too much memory.
    pub fn lost(&mut self, worker: WorkerId) {
        let state = self.workers.get(&worker);
        for (&task, _) in state.into_iter().flat_map(Worker::running) {
            self.deaths.insert((task, worker));
            let deaths = self.deaths.iter().filter(|death| death.0 == task).count();
            if deaths >= DEATHS {
                let reason = Reason::WorkersDied { deaths };
                self.commands.push(Command::Abort(task, reason));
            }
        }
        self.left(worker);
    }

    pub fn is_done(&self, task: TaskId) -> bool {
        self.tasks[task].result.is_some()
    }

    pub fn workers(&self) -> &BTreeMap<WorkerId, Worker> {
        &self.workers
    }

    fn attempt(&mut self, worker: WorkerId, task: TaskId) -> Option<&mut Attempt> {
        self.workers.get_mut(&worker)?.attempts.get_mut(&task)
    }

    fn hold(&mut self, id: WorkerId, task: TaskId, attempt: Attempt) {
        let worker = self
            .workers
            .get_mut(&id)
            .expect("only connected workers get tasks");
        worker.attempts.insert(task, attempt);
        worker.data.extend(self.tasks[task].demand.data);
        self.tasks.update(task, |task| task.holders.insert(id));
    }

    /// Ends a lease. Even the worker that reported the end is told, since its report may be of an
    /// earlier attempt. One that has a result by now delivers it all the same.
    fn cancel(&mut self, worker: WorkerId, task: TaskId) {
        self.tasks.update(task, |task| task.holders.remove(&worker));
        if let Some(worker) = self.workers.get_mut(&worker) {
            worker.attempts.remove(&task);
        }
        self.commands.push(Command::Cancel(worker, task));
    }

    fn cancel_everywhere(&mut self, task: TaskId) {
        for worker in self.tasks[task].holders.clone() {
            self.cancel(worker, task);
        }
    }

    /// Of the attempt that is furthest along.
    fn progress(&self, task: TaskId) -> f64 {
        let holders = self.tasks[task].holders.iter();
        let attempts = holders.map(|worker| self.workers[worker].attempts[&task].progress);
        attempts.fold(0.0, f64::max)
    }

    /// Whether the task has room beside the worker's running tasks and unstored results.
    fn fits(&self, worker: &Worker, task: TaskId) -> bool {
        self.memory_with(worker, Some(task)) <= worker.capacity.memory
    }

    fn memory_with(&self, worker: &Worker, another: Option<TaskId>) -> u64 {
        let mut counted = BTreeSet::new();
        let tasks = worker.running().map(|(&task, _)| task).chain(another);
        let needs = tasks.map(|task| self.tasks[task].demand).map(|demand| {
            let is_shared = demand.data.is_some_and(|data| !counted.insert(data));
            demand.memory - if is_shared { demand.data_bytes } else { 0 }
        });
        let results = worker.attempts.values().map(|attempt| attempt.result_bytes);
        needs.chain(results).sum()
    }

    /// Whether a worker that the task fits has not failed at it.
    fn has_fresh_worker(&self, task: TaskId) -> bool {
        let task = &self.tasks[task];
        self.workers.iter().any(|(id, worker)| {
            worker.capacity.memory >= task.demand.memory && !task.failed_on.contains(id)
        })
    }
}

impl Worker {
    fn running(&self) -> impl Iterator<Item = (&TaskId, &Attempt)> {
        self.attempts
            .iter()
            .filter(|(_, attempt)| attempt.threads > 0)
    }

    pub fn busy_cores(&self) -> usize {
        self.attempts.values().map(|attempt| attempt.threads).sum()
    }

    fn free_cores(&self) -> usize {
        self.capacity.cores.saturating_sub(self.busy_cores())
    }
}
