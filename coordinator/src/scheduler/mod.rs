//! Who computes what, and when. A state machine: events in, commands out, no clock and no sockets.
//!
//! Each event is a method. After any number of them, [`Scheduler::dispatch`] places the work.

mod forecast;
mod packing;
mod placement;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use base::Digest;

/// A task that failed this often, and on every worker that it fits, ends the run.
const FAILURES: usize = 3;
/// So does one that failed this often, however many workers have yet to try it.
const FAILURES_ANYWHERE: usize = 10;
/// So does one under which this many workers died.
const DEATHS: usize = 10;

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
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    /// None while the result is on its way.
    pub threads: usize,
    pub progress: f64,
    pub since: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Start {
        worker: WorkerId,
        task: TaskId,
        threads: usize,
    },
    Widen {
        worker: WorkerId,
        task: TaskId,
        threads: usize,
    },
    Cancel {
        worker: WorkerId,
        task: TaskId,
    },
    /// Its lease ran out: hang up, so that it starts a new connection if it is alive.
    Evict {
        worker: WorkerId,
    },
    Abort {
        task: TaskId,
        reason: Reason,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Failed {
        times: usize,
        worker: WorkerId,
        cause: String,
    },
    Fatal {
        deaths: usize,
    },
    Conflict {
        first: WorkerId,
        second: WorkerId,
    },
}

/// Time is whatever has passed since some fixed moment.
pub struct Scheduler {
    lease: Duration,
    tasks: Vec<Task>,
    largest_first: Vec<TaskId>,
    workers: BTreeMap<WorkerId, Worker>,
    pace: forecast::Pace,
    commands: Vec<Command>,
}

struct Task {
    demand: Demand,
    result: Option<(Digest, WorkerId)>,
    holders: BTreeSet<WorkerId>,
    failed_on: Vec<WorkerId>,
    died_under: BTreeSet<WorkerId>,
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
            tasks: Vec::new(),
            largest_first: Vec::new(),
            workers: BTreeMap::new(),
            pace: Default::default(),
            commands: Vec::new(),
        }
    }

    /// Replaces a finished batch of tasks with a new one. The workers stay.
    pub fn begin(&mut self, demands: impl IntoIterator<Item = Demand>) {
        let task = |demand| Task {
            demand,
            result: None,
            holders: BTreeSet::new(),
            failed_on: Vec::new(),
            died_under: BTreeSet::new(),
        };
        self.tasks = demands.into_iter().map(task).collect();
        self.pace = Default::default();
        self.largest_first = (0..self.tasks.len()).map(TaskId).collect();
        let cost = |task: &TaskId| self.tasks[task.0].demand.cost;
        self.largest_first
            .sort_by(|a, b| cost(b).total_cmp(&cost(a)));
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
        let (attempts, data) = Default::default();
        self.workers.insert(
            worker,
            Worker {
                capacity,
                attempts,
                heard: now,
                data,
            },
        );
        self.tasks
            .iter_mut()
            .for_each(|task| _ = task.died_under.remove(&worker));
        for (task, attempt) in kept {
            self.adopt(worker, task, attempt);
        }
    }

    /// Of the attempts at one task, only the one furthest along goes on.
    fn adopt(&mut self, worker: WorkerId, task: TaskId, attempt: Attempt) {
        let state = &self.workers[&worker];
        let fits = attempt.threads <= state.free_cores()
            && self.memory_with(state, Some(task)) <= state.capacity.memory;
        let goes_on = attempt.threads == 0 || (fits && attempt.progress >= self.progress(task));
        if self.is_done(task) || !goes_on {
            self.commands.push(Command::Cancel { worker, task });
        } else {
            self.cancel_everywhere(task);
            self.hold(worker, task, attempt);
            self.pace.adopted = true;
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

    /// The task's cores are free, though its result has yet to arrive.
    pub fn computed(&mut self, worker: WorkerId, task: TaskId) {
        if let Some(attempt) = self.attempt(worker, task) {
            (attempt.threads, attempt.progress) = (0, 1.0);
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
        let state = &mut self.tasks[task.0];
        match state.result {
            None => {
                state.result = Some((digest, worker));
                if let Some(spent) = core_seconds {
                    self.pace.observe(state.demand.cost, spent);
                }
            }
            Some((known, first)) if known != digest => {
                let reason = Reason::Conflict {
                    first,
                    second: worker,
                };
                self.commands.push(Command::Abort { task, reason });
            }
            Some(_) => {}
        }
    }

    /// The worker reported a failure, or its result did not pass the check.
    pub fn failed(&mut self, worker: WorkerId, task: TaskId, cause: String, permanent: bool) {
        if self.tasks[task.0].holders.contains(&worker) {
            self.cancel(worker, task);
        }
        if self.is_done(task) {
            return;
        }
        self.tasks[task.0].failed_on.push(worker);
        let times = self.tasks[task.0].failed_on.len();
        let hopeless = times >= FAILURES && !self.has_fresh_worker(task);
        if permanent || hopeless || times >= FAILURES_ANYWHERE {
            let reason = Reason::Failed {
                times,
                worker,
                cause,
            };
            self.commands.push(Command::Abort { task, reason });
        }
    }

    /// The worker said goodbye.
    pub fn left(&mut self, worker: WorkerId) {
        for task in self
            .workers
            .remove(&worker)
            .into_iter()
            .flat_map(|w| w.attempts.into_keys())
        {
            self.tasks[task.0].holders.remove(&worker);
        }
    }

    /// The connection broke. One of its tasks may have killed it, by using too much memory.
    pub fn lost(&mut self, worker: WorkerId) {
        for (&task, _) in self
            .workers
            .get(&worker)
            .into_iter()
            .flat_map(Worker::running)
        {
            let died_under = &mut self.tasks[task.0].died_under;
            died_under.insert(worker);
            if died_under.len() >= DEATHS {
                let reason = Reason::Fatal {
                    deaths: died_under.len(),
                };
                self.commands.push(Command::Abort { task, reason });
            }
        }
        self.left(worker);
    }

    /// Expires leases, places work, and returns the commands of all events since the last call.
    pub fn dispatch(&mut self, now: Duration) -> Vec<Command> {
        let silent = self
            .workers
            .iter()
            .filter(|(_, worker)| now > worker.heard + self.lease);
        for worker in silent.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.left(worker);
            self.commands.push(Command::Evict { worker });
        }
        self.place(now);
        std::mem::take(&mut self.commands)
    }

    pub fn is_done(&self, task: TaskId) -> bool {
        self.tasks[task.0].result.is_some()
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
        worker.data.extend(self.tasks[task.0].demand.data);
        self.tasks[task.0].holders.insert(id);
    }

    /// Ends a lease. Even the worker that reported the end is told, since its report may be of an
    /// earlier attempt. One that has a result by now delivers it all the same.
    fn cancel(&mut self, worker: WorkerId, task: TaskId) {
        self.tasks[task.0].holders.remove(&worker);
        if let Some(worker) = self.workers.get_mut(&worker) {
            worker.attempts.remove(&task);
        }
        self.commands.push(Command::Cancel { worker, task });
    }

    fn cancel_everywhere(&mut self, task: TaskId) {
        for worker in self.tasks[task.0].holders.clone() {
            self.cancel(worker, task);
        }
    }

    /// Whether a worker that the task fits has not failed at it.
    fn has_fresh_worker(&self, task: TaskId) -> bool {
        let task = &self.tasks[task.0];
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
