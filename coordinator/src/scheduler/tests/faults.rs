//! Random clusters under random faults, a second at a time. Messages are late, and lost with their
//! connection, but never reordered within it.

use std::collections::VecDeque;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedMutRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const SCHEDULES: u64 = 10_000;
/// Seconds of faults, and the time by which the run must have ended all the same.
const FAULTS_END: u64 = 30;
const DEADLINE: u64 = 300;
const MOST_MEMORY: u64 = 4;
const RESULT_BYTES: u64 = 1;

enum Message {
    Hello(Vec<(TaskId, Attempt)>),
    Heartbeat(Vec<(TaskId, Attempt)>),
    Computed(TaskId),
    Failure(TaskId),
    Delivery(TaskId),
}

#[derive(Default)]
struct Link {
    up: VecDeque<Message>,
    down: VecDeque<Command>,
}

struct Process {
    id: WorkerId,
    capacity: Capacity,
    speed: f64,
    /// Its results pass the check, and are wrong.
    lies: bool,
    jobs: BTreeMap<TaskId, Attempt>,
    link: Option<Link>,
    frozen_until: u64,
    cut_off_until: u64,
}

struct World {
    random: ChaCha8Rng,
    now: u64,
    demands: Vec<Demand>,
    scheduler: Scheduler,
    processes: Vec<Process>,
    born: u64,
    checks: VecDeque<(WorkerId, TaskId, Digest)>,
    /// The run directory.
    stored: BTreeMap<TaskId, (WorkerId, Digest)>,
    failures: BTreeMap<TaskId, usize>,
    disputed: BTreeSet<TaskId>,
    seen: BTreeSet<&'static str>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let demands = (0..random.random_range(1..=8))
            .map(|_| {
                demand(
                    random.random_range(0.5..8.0),
                    random.random_range(1..=MOST_MEMORY),
                )
            })
            .collect();
        let (processes, checks, stored, failures, disputed, seen) = Default::default();
        let scheduler = Scheduler::new(LEASE);
        let mut world = Self {
            random,
            now: 0,
            demands,
            scheduler,
            processes,
            born: 0,
            checks,
            stored,
            failures,
            disputed,
            seen,
        };
        world.restart_coordinator();
        (0..world.random.random_range(0..4)).for_each(|_| world.add_worker());
        world
    }

    /// Returns the kinds of thing that happened.
    fn run(mut self) -> BTreeSet<&'static str> {
        while self.scheduler.done() < self.demands.len() {
            self.now += 1;
            assert!(self.now < DEADLINE, "the run hangs");
            if self.now == FAULTS_END {
                self.add_worker();
                self.processes.last_mut().unwrap().capacity.memory = MOST_MEMORY;
            }
            while self.now < FAULTS_END && self.random.random_bool(0.3) {
                self.inject_fault();
            }
            for index in 0..self.processes.len() {
                self.work(index);
                self.listen(index);
            }
            while self.random.random_bool(0.7)
                && let Some(check) = self.checks.pop_front()
            {
                self.store(check);
            }
            if !self.dispatch() {
                return self.seen;
            }
        }
        assert_eq!(self.stored.len(), self.demands.len());
        self.seen.insert("finished");
        self.seen
    }

    fn add_worker(&mut self) {
        self.born += 1;
        let (cores, memory) = (
            self.random.random_range(1..=4),
            self.random.random_range(2..=2 * MOST_MEMORY),
        );
        self.processes.push(Process {
            id: WorkerId(self.born),
            capacity: Capacity { cores, memory },
            speed: self.random.random_range(0.2..1.5),
            lies: self.random.random_bool(0.03),
            jobs: BTreeMap::new(),
            link: None,
            frozen_until: 0,
            cut_off_until: 0,
        });
    }

    fn restart_coordinator(&mut self) {
        self.scheduler = Scheduler::new(LEASE);
        self.scheduler.begin(self.demands.clone());
        for (&task, &(worker, digest)) in &self.stored {
            self.scheduler.succeeded(worker, task, digest, None);
        }
        self.checks.clear();
        self.processes
            .iter_mut()
            .for_each(|process| process.link = None);
    }

    fn inject_fault(&mut self) {
        let (fault, until) = (
            self.random.random_range(0..9),
            self.now + self.random.random_range(1..25),
        );
        let Some(victim) = self.processes.choose_mut(&mut self.random) else {
            return self.add_worker();
        };
        let id = victim.id;
        match fault {
            0 => victim.frozen_until = until,
            1 => victim.cut_off_until = until,
            // Only the worker notices that the connection broke.
            2 => victim.link = None,
            3 => {
                victim.link = None;
                self.scheduler.lost(id);
            }
            4 | 5 => {
                self.processes.retain(|process| process.id != id);
                // A node that loses power closes no socket.
                if fault == 4 {
                    self.scheduler.lost(id);
                }
            }
            6 => self.restart_coordinator(),
            _ => self.add_worker(),
        }
        self.scheduler.check_invariants();
    }

    /// A second of a worker's life.
    fn work(&mut self, index: usize) {
        let process = &mut self.processes[index];
        if self.now < process.frozen_until {
            return;
        }
        let (mut news, reachable) = (Vec::new(), self.now >= process.cut_off_until);
        let attempts = |jobs: &BTreeMap<_, _>| jobs.clone().into_iter().collect();
        if reachable && process.link.is_none() {
            process.link = Some(Link::default());
            news.push(Message::Hello(attempts(&process.jobs)));
            let computed = process.jobs.iter().filter(|(_, job)| job.threads == 0);
            news.extend(computed.map(|(&task, _)| Message::Delivery(task)));
        }
        while reachable
            && self.random.random_bool(0.8)
            && let Some(order) = process.link.as_mut().unwrap().down.pop_front()
        {
            process.obey(order);
        }
        // While a result is in transit, an order to compute it again may have crossed it.
        let settled = |link: &Link| link.down.is_empty() && link.up.is_empty() && news.is_empty();
        if process.link.as_ref().is_some_and(settled) && self.checks.is_empty() {
            let threads: usize = process.jobs.values().map(|job| job.threads).sum();
            assert!(
                threads <= process.capacity.cores,
                "a worker runs more threads than it has cores"
            );
        }
        process.jobs.retain(|&task, job| {
            if job.threads > 0 && self.now < FAULTS_END && self.random.random_bool(0.03) {
                news.push(Message::Failure(task));
                return false;
            }
            job.progress += process.speed * job.threads as f64 / self.demands[task.0].cost;
            if job.threads > 0 && job.progress >= 1.0 {
                (job.threads, job.progress, job.result_bytes) = (0, 1.0, RESULT_BYTES);
                news.extend([Message::Computed(task), Message::Delivery(task)]);
            }
            true
        });
        if let Some(link) = &mut process.link {
            link.up.extend(news);
            link.up
                .push_back(Message::Heartbeat(attempts(&process.jobs)));
        }
    }

    /// The coordinator reads some of what a worker sent.
    fn listen(&mut self, index: usize) {
        let (process, scheduler, now) = (
            &mut self.processes[index],
            &mut self.scheduler,
            at(self.now),
        );
        let id = process.id;
        while self.now >= process.cut_off_until
            && self.random.random_bool(0.9)
            && let Some(message) = process.link.as_mut().and_then(|link| link.up.pop_front())
        {
            scheduler.heard(id, now);
            match message {
                Message::Hello(kept) => {
                    self.seen
                        .extend((!kept.is_empty()).then_some("return with work"));
                    let kept = kept
                        .into_iter()
                        .map(|(task, job)| (task, Attempt { since: now, ..job }));
                    scheduler.joined(id, process.capacity, kept, now);
                }
                Message::Heartbeat(jobs) => jobs
                    .iter()
                    .for_each(|(task, job)| scheduler.progressed(id, *task, job.progress)),
                Message::Computed(task) => scheduler.computed(id, task, RESULT_BYTES),
                Message::Failure(task) => {
                    *self.failures.entry(task).or_default() += 1;
                    scheduler.failed(id, task, String::new(), false);
                }
                Message::Delivery(task) => {
                    self.checks
                        .push_back((id, task, Digest([process.lies.into(); 32])))
                }
            }
            scheduler.check_invariants();
        }
    }

    fn store(&mut self, (worker, task, digest): (WorkerId, TaskId, Digest)) {
        if self.stored.entry(task).or_insert((worker, digest)).1 != digest {
            self.disputed.insert(task);
        }
        self.scheduler
            .succeeded(worker, task, digest, Some(self.demands[task.0].cost));
        self.scheduler.check_invariants();
        // The receipt.
        for process in self
            .processes
            .iter_mut()
            .filter(|p| p.id == worker && p.link.is_some())
        {
            process
                .jobs
                .retain(|&other, job| other != task || job.threads > 0);
        }
    }

    /// False if the run was aborted.
    fn dispatch(&mut self) -> bool {
        for command in self.scheduler.checked_dispatch(at(self.now)) {
            let (kind, worker) = match command {
                Command::Abort(task, reason) => {
                    let (kind, justified) = match reason {
                        Reason::Conflict { first, second } => {
                            ("conflict", first != second && self.disputed.contains(&task))
                        }
                        Reason::Failed { .. } => ("failure", self.failures[&task] >= FAILURES),
                        Reason::WorkersDied { .. } => ("fatal task", self.born >= DEATHS as u64),
                    };
                    assert!(justified, "aborted for a {kind} that did not happen");
                    self.seen.insert(kind);
                    return false;
                }
                Command::Start(worker, task, ..) => {
                    assert!(
                        !self.stored.contains_key(&task),
                        "finished work is done again"
                    );
                    (
                        if self.scheduler.tasks[task].holders.len() > 1 {
                            "duplicate"
                        } else {
                            "start"
                        },
                        worker,
                    )
                }
                Command::Widen(worker, ..) => ("widen", worker),
                Command::Cancel(worker, ..) => ("cancel", worker),
                Command::Evict(worker) => ("evict", worker),
            };
            self.seen.insert(kind);
            if let Some(process) = self
                .processes
                .iter_mut()
                .find(|process| process.id == worker)
            {
                process.link.take_if(|_| kind == "evict");
                // Until its Hello is read, orders go to the worker's old connection.
                let link = process
                    .link
                    .iter_mut()
                    .filter(|link| !matches!(link.up.front(), Some(Message::Hello(_))));
                link.for_each(|link| link.down.push_back(command.clone()));
            }
        }
        assert!(self.disputed.is_empty(), "differing results went unnoticed");
        assert!(
            (self.scheduler.done() == self.stored.len()),
            "done and stored differ"
        );
        true
    }
}

impl Process {
    fn obey(&mut self, order: Command) {
        match order {
            Command::Start(_, task, threads, ..) => {
                self.jobs.insert(
                    task,
                    Attempt {
                        threads,
                        ..Attempt::default()
                    },
                );
            }
            Command::Widen(_, task, threads, ..) => {
                self.jobs
                    .get_mut(&task)
                    .filter(|job| job.threads > 0)
                    .into_iter()
                    .for_each(|job| job.threads = threads);
            }
            Command::Cancel(_, task) => self
                .jobs
                .retain(|&other, job| other != task || job.threads == 0),
            Command::Evict(..) | Command::Abort(..) => unreachable!("not orders"),
        }
    }
}

#[test]
fn ten_thousand_fault_schedules_keep_the_invariants() {
    let mut runs_with = BTreeMap::<_, u64>::new();
    for seed in 0..SCHEDULES {
        let seen = std::panic::catch_unwind(|| World::new(seed).run());
        for kind in seen.unwrap_or_else(|_| panic!("with seed {seed}")) {
            *runs_with.entry(kind).or_default() += 1;
        }
    }
    println!("{runs_with:?}");
    for kind in [
        "cancel",
        "conflict",
        "duplicate",
        "evict",
        "failure",
        "return with work",
        "widen",
    ] {
        assert!(runs_with.contains_key(kind), "no schedule led to a {kind}");
    }
    assert!(runs_with["finished"] > SCHEDULES * 95 / 100);
}
