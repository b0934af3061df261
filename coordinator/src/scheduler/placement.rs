//! Which task goes to which worker, with how many threads.
//!
//! One thread a task wastes least, so that is the rule. A task gets more when it would otherwise
//! outlast the run, or when its worker has cores that no other task can use. Threads are never
//! taken back.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::packing::{Load, pack};
use super::{Attempt, Command, Scheduler, TaskId, Worker, WorkerId};

/// A task is a straggler once it has run this many times as long as an idle worker would need...
const OVERDUE: f64 = 1.5;
/// ...and at least this long, since short estimates are rough.
const GRACE: Duration = Duration::from_secs(2);

impl Scheduler {
    pub(super) fn place(&mut self, now: Duration) {
        if self.open_workers().is_empty() {
            return;
        }
        // How long the run would last if every core stayed busy to the end.
        let horizon = self.cost_left() / self.cores() as f64;
        for worker in self.open_workers() {
            self.widen(worker, horizon);
        }
        self.start_waiting(horizon, now);
        for worker in self.open_workers() {
            self.widen(worker, 0.0);
        }
        self.duplicate_stragglers(now);
    }

    fn open_workers(&self) -> Vec<WorkerId> {
        let open = self
            .workers
            .iter()
            .filter(|(_, worker)| worker.free_cores() > 0);
        open.map(|(&id, _)| id).collect()
    }

    /// Hands free cores, one by one, to the task that would end last, while even with the new
    /// core it lasts as long as `horizon`.
    fn widen(&mut self, worker: WorkerId, horizon: f64) {
        let mut widened = BTreeMap::new();
        while self.workers[&worker].free_cores() > 0 {
            let lasts = |task, attempt: &Attempt, extra| {
                self.cost_left_of(task, attempt) / (attempt.threads + extra) as f64
            };
            let last = (self.workers[&worker].running())
                .filter(|&(&task, attempt)| lasts(task, attempt, 1) >= horizon)
                .map(|(&task, attempt)| (task, lasts(task, attempt, 0)))
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((task, _)) = last else { break };
            let attempt = self.attempt(worker, task).expect("it is running");
            attempt.threads += 1;
            widened.insert(task, attempt.threads);
        }
        let commands = widened.into_iter().map(|(task, threads)| Command::Widen {
            worker,
            task,
            threads,
        });
        self.commands.extend(commands);
    }

    fn start_waiting(&mut self, horizon: f64, now: Duration) {
        let mut open = self.open_workers();
        if let Some(packing) = self.packing() {
            for (task, worker) in packing {
                if self.workers[&worker].free_cores() > 0 && self.suits(worker, task) {
                    self.start_with_share(worker, task, horizon, now);
                }
            }
            // Spare cores serve their worker's own tasks better than one that is meant for another.
            open.retain(|worker| self.workers[worker].busy_cores() == 0);
        }
        for task in self.waiting() {
            if open.is_empty() {
                break;
            }
            if let Some(worker) = self.soonest_through(&open, task) {
                self.start_with_share(worker, task, horizon, now);
                open.retain(|other| *other != worker || self.workers[other].free_cores() > 0);
            }
        }
    }

    /// Largest first.
    fn waiting(&self) -> Vec<TaskId> {
        let waits = |task: &TaskId| !self.is_done(*task) && self.tasks[task.0].holders.is_empty();
        self.largest_first.iter().copied().filter(waits).collect()
    }

    fn packing(&self) -> Option<Vec<(TaskId, WorkerId)>> {
        let (tasks, ids) = (self.waiting(), Vec::from_iter(self.workers.keys()));
        let costs: Vec<_> = tasks
            .iter()
            .map(|task| self.tasks[task.0].demand.cost)
            .collect();
        let load = |worker| Load {
            cost: self.load(worker),
            cores: worker.capacity.cores as f64,
        };
        let has_data = |task: usize, worker: usize| self.has_data(*ids[worker], tasks[task]);
        let choices = pack(
            &costs,
            &Vec::from_iter(self.workers.values().map(load)),
            has_data,
        )?;
        Some(
            tasks
                .into_iter()
                .zip(choices.into_iter().map(|worker| *ids[worker]))
                .collect(),
        )
    }

    /// Among equals, one that has the task's data.
    fn soonest_through(&self, open: &[WorkerId], task: TaskId) -> Option<WorkerId> {
        let demand = self.tasks[task.0].demand;
        let rank = |&id: &WorkerId| {
            let worker = &self.workers[&id];
            (
                (self.load(worker) + demand.cost) / worker.capacity.cores as f64,
                !self.has_data(id, task),
                id,
            )
        };
        let ranked = open
            .iter()
            .filter(|&&worker| self.suits(worker, task))
            .map(rank);
        ranked
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
            .map(|(_, _, id)| id)
    }

    /// With the task's share of the cores, as far as the worker has them free.
    fn start_with_share(&mut self, worker: WorkerId, task: TaskId, horizon: f64, now: Duration) {
        let share = (self.tasks[task.0].demand.cost / horizon) as usize;
        self.start(
            worker,
            task,
            share.clamp(1, self.workers[&worker].free_cores()),
            now,
        );
    }

    /// Gives each idle worker a second attempt at the largest task that is overdue.
    fn duplicate_stragglers(&mut self, now: Duration) {
        let sole_attempt = |&task: &TaskId| {
            let holders = &self.tasks[task.0].holders;
            let holder = holders.first().filter(|_| holders.len() == 1)?;
            let age = now.saturating_sub(self.workers[holder].attempts[&task].since);
            (age >= GRACE).then_some((task, *holder, age.as_secs_f64()))
        };
        let mut suspects: Vec<_> = self.largest_first.iter().filter_map(sole_attempt).collect();
        for worker in self.open_workers() {
            let cores = self.workers[&worker].capacity.cores;
            let straggler = suspects.iter().position(|&(task, holder, age)| {
                let needed = self.pace.seconds(self.tasks[task.0].demand.cost) / cores as f64;
                holder != worker && age > OVERDUE * needed && self.suits(worker, task)
            });
            if let Some(index) = straggler {
                // `widen` has left free cores only on workers that run nothing.
                self.start(worker, suspects.remove(index).0, cores, now);
            }
        }
    }

    /// Whether the task fits the worker's free memory, and no other worker deserves it more.
    fn suits(&self, id: WorkerId, task: TaskId) -> bool {
        let (worker, state) = (&self.workers[&id], &self.tasks[task.0]);
        let shunned = state.failed_on.contains(&id) && self.has_fresh_worker(task);
        self.memory_with(worker, Some(task)) <= worker.capacity.memory && !shunned
    }

    /// What the worker's running tasks need, with one more if given.
    pub(super) fn memory_with(&self, worker: &Worker, another: Option<TaskId>) -> u64 {
        let mut counted = BTreeSet::new();
        let tasks = worker.running().map(|(&task, _)| task).chain(another);
        let needs = tasks.map(|task| self.tasks[task.0].demand).map(|demand| {
            let is_shared = demand.data.is_some_and(|data| !counted.insert(data));
            demand.memory - if is_shared { demand.data_bytes } else { 0 }
        });
        needs.sum()
    }

    fn has_data(&self, worker: WorkerId, task: TaskId) -> bool {
        let data = self.tasks[task.0].demand.data;
        data.is_some_and(|data| self.workers[&worker].data.contains(&data))
    }

    fn load(&self, worker: &Worker) -> f64 {
        worker
            .running()
            .map(|(&task, attempt)| self.cost_left_of(task, attempt))
            .sum()
    }

    fn cost_left_of(&self, task: TaskId, attempt: &Attempt) -> f64 {
        self.tasks[task.0].demand.cost * (1.0 - attempt.progress)
    }

    fn start(&mut self, worker: WorkerId, task: TaskId, threads: usize, now: Duration) {
        self.hold(
            worker,
            task,
            Attempt {
                threads,
                progress: 0.0,
                since: now,
            },
        );
        self.commands.push(Command::Start {
            worker,
            task,
            threads,
        });
    }
}
