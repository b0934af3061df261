//! One batch of tasks: feeds the scheduler with events, and carries out its commands.

mod commands;
mod progress;
mod results;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use base::{Digest, Monitor};
use pipeline::{CostedTask, Follower};
use proto::training::{self, Hello, Key, order, report};

use crate::events::Event;
use crate::publisher::REFRESH;
use crate::run::Run;
use crate::scheduler::{Attempt, Capacity, Demand, TaskId, WorkerId};

pub struct RunningBatch<'a> {
    run: &'a mut Run,
    tasks: Vec<(Digest, CostedTask)>,
    ids: BTreeMap<Digest, TaskId>,
    checks_under_way: usize,
    core_seconds: f64,
    most_cores: usize,
    /// What the run was last said to be waiting for.
    warning: Option<String>,
}

impl<'a> RunningBatch<'a> {
    /// Tasks with one key are one task, and those with a stored result are done.
    pub fn new(run: &'a mut Run, tasks: Vec<CostedTask>) -> Result<Self> {
        let (mut ids, mut distinct) = (BTreeMap::new(), Vec::new());
        for task in tasks {
            ids.entry(task.task.key()).or_insert_with_key(|&key| {
                distinct.push((key, task));
                TaskId(distinct.len() - 1)
            });
        }
        run.scheduler.begin(distinct.iter().map(|(_, task)| Demand {
            cost: task.core_seconds(),
            memory: task.memory,
            data: task.data(),
            data_bytes: task.data_bytes,
        }));
        let mut task_bytes = 0;
        for (key, task) in &distinct {
            match run.inputs.results.find(*key) {
                Some(stored) => {
                    let worker = run.connections.recall(stored.worker);
                    run.scheduler
                        .succeeded(worker, ids[key], Digest::of(&stored.result), None);
                }
                None => task_bytes = task.memory.max(task_bytes),
            }
        }
        run.ensure_room(task_bytes)?;
        Ok(Self {
            run,
            tasks: distinct,
            ids,
            checks_under_way: 0,
            core_seconds: 0.0,
            most_cores: 0,
            warning: None,
        })
    }

    pub fn is_done(&self) -> bool {
        self.run.scheduler.done() == self.tasks.len() && self.checks_under_way == 0
    }

    /// Returns the seconds that the tasks would have taken with every core busy throughout.
    pub fn complete(mut self, follower: Follower) -> Result<f64> {
        self.publish();
        let outcome = self.drive(follower);
        self.publish();
        outcome.map(|()| self.core_seconds / self.most_cores.max(1) as f64)
    }

    fn drive(&mut self, follower: Follower) -> Result<()> {
        let mut leading = 0;
        while !self.is_done() {
            // All that has happened comes first, so that work is placed with every worker in view.
            let patience = if self.is_done_at(leading) {
                Duration::ZERO
            } else {
                REFRESH
            };
            let mut next = self.run.events.recv_timeout(patience).ok();
            while let Some(event) = next {
                self.handle(event)?;
                next = self.run.events.try_recv().ok();
            }
            ensure!(!self.run.publisher.cancelled(), "the run was cancelled");
            for command in self.run.scheduler.dispatch(self.now()) {
                self.carry_out(command)?;
            }
            self.most_cores = self.most_cores.max(self.run.scheduler.cores());
            if self.run.publisher.is_due() {
                self.publish();
                self.warn_if_stuck();
            }
            // One task at a time, so that a backlog keeps no worker waiting.
            if self.is_done_at(leading) {
                leading += 1;
                follower(leading)?;
            }
        }
        follower(self.tasks.len())
    }

    fn is_done_at(&self, place: usize) -> bool {
        place < self.tasks.len() && self.run.scheduler.is_done(TaskId(place))
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Joined(connection, hello, orders) => {
                self.run
                    .connections
                    .open(connection, hello.name.clone(), orders);
                self.joined(connection.worker, hello);
            }
            Event::Reported(connection, report) if self.run.connections.is_open(connection) => {
                self.reported(connection.worker, report);
            }
            Event::Closed(connection) if self.run.connections.is_open(connection) => {
                self.run.scheduler.lost(connection.worker);
                self.lose(connection.worker, "its connection broke");
            }
            Event::Delivered(delivered) => self.check(delivered),
            Event::Checked(checked) => self.count(checked)?,
            Event::Reported(..) | Event::Closed(_) | Event::Cancelled => {}
        }
        Ok(())
    }

    fn joined(&mut self, worker: WorkerId, hello: Hello) {
        let message = format!(
            "worker {} joined (cores: {}, memory: {} MB)",
            hello.name,
            hello.cores,
            hello.memory / 1_000_000
        );
        if self.run.expects_remote_workers {
            tracing::info!("{message}");
        } else {
            tracing::debug!("{message}");
        }
        let (now, mut kept) = (self.now(), Vec::new());
        for attempt in hello.attempts {
            let held = Attempt {
                threads: attempt.threads as usize,
                progress: attempt.progress,
                since: now,
                result_bytes: attempt.result_bytes,
            };
            match (self.id(attempt.task.clone()), attempt.task) {
                (Some(task), _) => kept.push((task, held)),
                (None, Some(key)) => self.run.connections.send(worker, order::Kind::Cancel(key)),
                (None, None) => {}
            }
        }
        let capacity = Capacity {
            cores: hello.cores as usize,
            memory: hello.memory,
        };
        self.run.scheduler.joined(worker, capacity, kept, now);
    }

    fn reported(&mut self, worker: WorkerId, report: report::Kind) {
        let now = self.now();
        self.run.scheduler.heard(worker, now);
        match report {
            report::Kind::Hello(_) => {}
            report::Kind::Heartbeat(heartbeat) => {
                for attempt in heartbeat.attempts {
                    if let Some(task) = self.id(attempt.task) {
                        self.run
                            .scheduler
                            .progressed(worker, task, attempt.progress);
                    }
                }
            }
            report::Kind::Computed(attempt) => {
                if let Some(task) = self.id(attempt.task) {
                    self.run
                        .scheduler
                        .computed(worker, task, attempt.result_bytes);
                }
            }
            report::Kind::Failure(failure) => {
                if let Some(task) = self.id(failure.task) {
                    self.failed(worker, task, failure.cause, failure.permanent);
                }
            }
            report::Kind::Leave(_) => {
                tracing::info!("worker {} left", self.run.connections.name(worker));
                self.run.scheduler.left(worker);
                self.run.connections.close(worker, "goodbye");
            }
        }
    }

    fn failed(&mut self, worker: WorkerId, task: TaskId, cause: String, permanent: bool) {
        if !permanent {
            tracing::warn!(
                "{} failed on worker {}: {cause}",
                self.name(task),
                self.run.connections.name(worker)
            );
        }
        self.run.publisher.status().failed_attempts += 1;
        self.run.scheduler.failed(worker, task, cause, permanent);
    }

    fn lose(&mut self, worker: WorkerId, reason: &str) {
        tracing::warn!(
            "lost worker {}: {reason}; its tasks go to others",
            self.run.connections.name(worker)
        );
        self.run.publisher.status().lost_workers += 1;
        self.run.connections.close(worker, reason);
    }

    fn id(&self, key: Option<Key>) -> Option<TaskId> {
        self.ids.get(&training::digest(key).ok()?).copied()
    }

    fn name(&self, task: TaskId) -> &str {
        &self.tasks[task.0].1.name
    }

    fn now(&self) -> Duration {
        self.run.started.elapsed()
    }
}
