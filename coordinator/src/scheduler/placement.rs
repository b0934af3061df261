//! Which task goes to which worker, with how many threads.
//!
//! One thread a task wastes least, so that is the rule. A task gets more when it would otherwise
//! outlast the run, or when its worker has cores that no other task can use. Threads are never
//! taken back.

use std::collections::BTreeMap;
use std::time::Duration;

use super::packing::{Load, is_near_end, pack};
use super::{Attempt, Command, Scheduler, TaskId, Worker, WorkerId};

/// A task is a straggler once it has run this many times as long as an idle worker would need...
const OVERDUE: f64 = 1.5;
/// ...and at least this long, since short estimates are rough.
const GRACE: Duration = Duration::from_secs(2);
/// The search for a task that suits a worker passes over at most this many.
const LOOKAHEAD: usize = 16;

impl Scheduler {
    /// Expires leases, places work, and returns the commands of all events since the last call.
    pub fn dispatch(&mut self, now: Duration) -> Vec<Command> {
        let silent = self
            .workers
            .iter()
            .filter(|(_, worker)| now > worker.heard + self.lease);
        for worker in silent.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.left(worker);
            self.commands.push(Command::Evict(worker));
        }
        self.place(now);
        std::mem::take(&mut self.commands)
    }

    fn place(&mut self, now: Duration) {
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
        let commands = widened
            .into_iter()
            .map(|(task, threads)| Command::Widen(worker, task, threads));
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
        let free: usize = open.iter().map(|id| self.workers[id].free_cores()).sum();
        for task in Vec::from_iter(self.tasks.waiting().take(free + LOOKAHEAD)) {
            if let Some(worker) = self.soonest_through(&open, task) {
                self.start_with_share(worker, task, horizon, now);
                open.retain(|other| *other != worker || self.workers[other].free_cores() > 0);
            }
        }
        // These have no room for any of the costliest tasks.
        for worker in open {
            while self.workers[&worker].free_cores() > 0
                && let Some(task) = self.largest_that_fits(worker)
            {
                self.start_with_share(worker, task, horizon, now);
            }
        }
    }

    fn largest_that_fits(&self, id: WorkerId) -> Option<TaskId> {
        let worker = &self.workers[&id];
        let room = (worker.capacity.memory).checked_sub(self.memory_with(worker, None))?;
        let mut fitting = self.tasks.waiting_within(room).take(LOOKAHEAD);
        fitting.find(|&task| self.suits(id, task))
    }

    fn packing(&self) -> Option<Vec<(TaskId, WorkerId)>> {
        if !is_near_end(self.tasks.waiting().len(), self.workers.len()) {
            return None;
        }
        let tasks = Vec::from_iter(self.tasks.waiting());
        let ids = Vec::from_iter(self.workers.keys());
        let costs = Vec::from_iter(tasks.iter().map(|&task| self.tasks[task].demand.cost));
        let load = |worker| Load {
            cost: self.load(worker),
            cores: worker.capacity.cores as f64,
        };
        let has_data = |task: usize, worker: usize| self.has_data(*ids[worker], tasks[task]);
        let loads = Vec::from_iter(self.workers.values().map(load));
        let choices = pack(&costs, &loads, has_data)?;
        let workers = choices.into_iter().map(|worker| *ids[worker]);
        Some(tasks.into_iter().zip(workers).collect())
    }

    /// Among equals, one that has the task's data.
    fn soonest_through(&self, open: &[WorkerId], task: TaskId) -> Option<WorkerId> {
        let demand = self.tasks[task].demand;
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
        let share = (self.tasks[task].demand.cost / horizon) as usize;
        let threads = share.clamp(1, self.workers[&worker].free_cores());
        self.start(worker, task, threads, now);
    }

    /// Gives each idle worker a second attempt at the largest task that is overdue.
    fn duplicate_stragglers(&mut self, now: Duration) {
        let idle = self.open_workers();
        if idle.is_empty() {
            return;
        }
        let sole_attempt = |task: TaskId| {
            let holders = &self.tasks[task].holders;
            let holder = holders.first().filter(|_| holders.len() == 1)?;
            let age = now.saturating_sub(self.workers[holder].attempts[&task].since);
            (age >= GRACE).then_some((task, *holder, age.as_secs_f64()))
        };
        let mut suspects: Vec<_> = self.held().filter_map(sole_attempt).collect();
        let cost = |task| self.tasks[task].demand.cost;
        suspects.sort_by(|a, b| cost(b.0).total_cmp(&cost(a.0)));
        for worker in idle {
            let cores = self.workers[&worker].capacity.cores;
            let straggler = suspects.iter().position(|&(task, holder, age)| {
                let needed = self.pace.seconds(self.tasks[task].demand.cost) / cores as f64;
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
        let leave_to_others =
            self.tasks[task].failed_on.contains(&id) && self.has_fresh_worker(task);
        self.fits(&self.workers[&id], task) && !leave_to_others
    }

    fn has_data(&self, worker: WorkerId, task: TaskId) -> bool {
        let data = self.tasks[task].demand.data;
        data.is_some_and(|data| self.workers[&worker].data.contains(&data))
    }

    fn load(&self, worker: &Worker) -> f64 {
        worker
            .running()
            .map(|(&task, attempt)| self.cost_left_of(task, attempt))
            .sum()
    }

    fn cost_left_of(&self, task: TaskId, attempt: &Attempt) -> f64 {
        self.tasks[task].demand.cost * (1.0 - attempt.progress)
    }

    fn start(&mut self, worker: WorkerId, task: TaskId, threads: usize, now: Duration) {
        let attempt = Attempt {
            threads,
            since: now,
            ..Attempt::default()
        };
        self.hold(worker, task, attempt);
        self.commands.push(Command::Start(worker, task, threads));
    }
}
