//! One batch of tasks: feeds the scheduler with events, and carries out its commands.

mod progress;
mod results;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use base::Digest;
use base::Monitor;
use proto::training::{self, Hello, Key, Start, Widen, order, report};

use crate::board::REFRESH;
use crate::plan::Planned;
use crate::run::Hopeless;
use crate::scheduler::{Attempt, Capacity, Command, Demand, Reason, TaskId, WorkerId};
use crate::service::Event;
use crate::{Estimate, Run};

pub use results::Checked;

pub struct Batch<'a> {
    run: &'a mut Run,
    tasks: Vec<(Digest, Planned)>,
    ids: BTreeMap<Digest, TaskId>,
    checks_under_way: usize,
    core_seconds: f64,
    most_cores: usize,
    /// What the run was last said to be waiting for.
    complaint: Option<String>,
}

impl<'a> Batch<'a> {
    /// Tasks with one key are one task, and those with a stored result are done.
    pub fn new(run: &'a mut Run, tasks: Vec<Planned>) -> Result<Self> {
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
        let mut to_do = Vec::new();
        for (key, task) in &distinct {
            match run.inputs.results.find(*key) {
                Some(stored) => {
                    let worker = run.connections.recall(stored.worker);
                    run.scheduler
                        .succeeded(worker, ids[key], Digest::of(&stored.result), None);
                }
                None => to_do.push(task),
            }
        }
        let estimate = Estimate::new(distinct.len(), &to_do, &run.local);
        ensure!(
            run.expects_remote_workers || estimate.task_bytes <= run.local.size.memory,
            "the largest task needs {} MB and a worker may use {} MB: \
             give the run more memory, or use fewer workers, more bins or fewer features",
            estimate.task_bytes.div_ceil(1_000_000),
            run.local.size.memory / 1_000_000
        );
        Ok(Self {
            run,
            tasks: distinct,
            ids,
            checks_under_way: 0,
            core_seconds: 0.0,
            most_cores: 0,
            complaint: None,
        })
    }

    /// Returns the seconds that the tasks would have taken with every core busy throughout.
    pub fn complete(mut self) -> Result<f64> {
        self.publish();
        let outcome = self.drive();
        self.publish();
        outcome.map(|()| self.core_seconds / self.most_cores.max(1) as f64)
    }

    fn drive(&mut self) -> Result<()> {
        while self.run.scheduler.done() < self.tasks.len() || self.checks_under_way > 0 {
            // All that has happened comes first, so that work is placed with every worker in view.
            let mut next = self.run.events.recv_timeout(REFRESH).ok();
            while let Some(event) = next {
                self.handle(event)?;
                next = self.run.events.try_recv().ok();
            }
            ensure!(!self.run.board.cancelled(), ensemble::Error::Cancelled);
            for command in self.run.scheduler.dispatch(self.now()) {
                self.carry_out(command)?;
            }
            self.most_cores = self.most_cores.max(self.run.scheduler.cores());
            if self.run.board.is_due() {
                self.publish();
                self.complain();
            }
        }
        Ok(())
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Joined {
                connection,
                hello,
                orders,
            } => {
                self.run
                    .connections
                    .open(connection, hello.name.clone(), orders);
                self.joined(connection.worker, hello);
            }
            Event::Reported { connection, report } if self.run.connections.is_open(connection) => {
                self.reported(connection.worker, report);
            }
            Event::Closed { connection } if self.run.connections.is_open(connection) => {
                self.run.scheduler.lost(connection.worker);
                self.lose(connection.worker, "its connection broke");
            }
            Event::Delivered {
                label,
                result,
                receipt,
            } => self.check(label, result, receipt),
            Event::Checked(checked) => self.count(checked)?,
            Event::Reported { .. } | Event::Closed { .. } | Event::Wake => {}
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
            let (threads, progress) = (attempt.threads as usize, attempt.progress);
            match (self.id(attempt.task.clone()), attempt.task) {
                (Some(task), _) => kept.push((
                    task,
                    Attempt {
                        threads,
                        progress,
                        since: now,
                    },
                )),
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
            report::Kind::Computed(key) => {
                if let Some(task) = self.id(Some(key)) {
                    self.run.scheduler.computed(worker, task);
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
        self.run.board.status().failed_attempts += 1;
        self.run.scheduler.failed(worker, task, cause, permanent);
    }

    fn lose(&mut self, worker: WorkerId, reason: &str) {
        tracing::warn!(
            "lost worker {}: {reason}; its tasks go to others",
            self.run.connections.name(worker)
        );
        self.run.board.status().lost_workers += 1;
        self.run.connections.close(worker, reason);
    }

    fn carry_out(&mut self, command: Command) -> Result<()> {
        let key = |task: TaskId| Key::from(self.tasks[task.0].0);
        let connections = &self.run.connections;
        match command {
            Command::Start {
                worker,
                task,
                threads,
            } => {
                tracing::debug!(
                    threads,
                    "{} starts on worker {}",
                    self.name(task),
                    connections.name(worker)
                );
                let Planned {
                    task,
                    memory,
                    data_bytes,
                    ..
                } = &self.tasks[task.0].1;
                let start = Start {
                    task: serde_json::to_vec(task)?.into(),
                    threads: threads as u32,
                    memory: memory - data_bytes,
                };
                connections.send(worker, order::Kind::Start(start));
            }
            Command::Widen {
                worker,
                task,
                threads,
            } => {
                let widen = Widen {
                    task: Some(key(task)),
                    threads: threads as u32,
                };
                connections.send(worker, order::Kind::Widen(widen));
            }
            Command::Cancel { worker, task } => {
                connections.send(worker, order::Kind::Cancel(key(task)))
            }
            Command::Evict { worker } => self.lose(worker, "its lease expired"),
            Command::Abort { task, reason } => return Err(self.abort(task, reason)?),
        }
        Ok(())
    }

    fn abort(&self, task: TaskId, reason: Reason) -> Result<anyhow::Error> {
        let (task_name, name) = (self.name(task), |worker| self.run.connections.name(worker));
        Ok(anyhow!(Hopeless(match reason {
            Reason::Failed {
                times: 1,
                worker,
                cause,
            } => {
                format!("{task_name} failed on worker {}: {cause}", name(worker))
            }
            Reason::Failed {
                times,
                worker,
                cause,
            } => {
                format!(
                    "{task_name} failed {times} times, last on worker {}: {cause}",
                    name(worker)
                )
            }
            Reason::Fatal { deaths } => {
                format!(
                    "{deaths} workers died while computing {task_name}; they may have run out of memory"
                )
            }
            Reason::Conflict { first, second } => {
                self.run.inputs.results.set_aside(self.tasks[task.0].0)?;
                format!(
                    "workers {} and {} gave different results for {task_name}, so one of them is faulty; \
                     neither result will be used",
                    name(first),
                    name(second)
                )
            }
        })))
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
