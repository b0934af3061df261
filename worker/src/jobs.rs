//! The tasks that this worker holds, from the order to start until the receipt for the result.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use base::Digest;
use bytes::Bytes;
use pipeline::Task;
use proto::training::{Attempt, Label};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Limits;
use crate::cache::{Cache, Slot};
use crate::crew::Crew;

pub struct Jobs {
    limits: Limits,
    jobs: BTreeMap<Digest, Job>,
    cache: Cache,
    /// In KiB. The coordinator counts memory too, but a cancelled task takes a moment to free its own.
    memory: Arc<Semaphore>,
    ended: (UnboundedSender<Ended>, UnboundedReceiver<Ended>),
}

struct Job {
    control: Arc<Control>,
    threads: usize,
    memory: u64,
    ordered: Instant,
    stage: Stage,
}

enum Stage {
    Fetching,
    Running(Crew),
    Computed(Finished),
}

/// A task on its way to a crew.
pub struct Prepared {
    pub ticket: Ticket,
    pub inputs: BTreeMap<Digest, Slot>,
    task: Task,
    memory: Arc<Semaphore>,
    needed_kib: u32,
    permit: Option<OwnedSemaphorePermit>,
}

/// Names one attempt: news of a job that was cancelled or replaced must not touch its successor.
#[derive(Clone)]
pub struct Ticket {
    pub key: Digest,
    control: Arc<Control>,
}

#[derive(Clone)]
pub struct Finished {
    pub ticket: Ticket,
    pub label: Label,
    pub result: Bytes,
}

type Ended = (Ticket, Instant, Result<Vec<u8>>);

#[derive(Default)]
struct Control {
    progress: AtomicU64,
    cancelled: AtomicBool,
}

impl base::Monitor for Control {
    fn progress(&self, fraction: f64) {
        self.progress.store(fraction.to_bits(), Relaxed);
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.control.cancelled.store(true, Relaxed);
    }
}

impl Prepared {
    pub async fn reserve_memory(&mut self) {
        self.permit = self
            .memory
            .clone()
            .acquire_many_owned(self.needed_kib)
            .await
            .ok();
    }
}

impl Jobs {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            jobs: BTreeMap::new(),
            cache: Cache::default(),
            memory: Arc::new(Semaphore::new(kib(limits.memory) as usize)),
            ended: unbounded_channel(),
        }
    }

    /// The caller fills the inputs and passes the task on to [`launch`](Self::launch).
    pub fn accept(&mut self, task: Task, threads: usize, memory: u64) -> Prepared {
        let ticket = Ticket {
            key: task.key(),
            control: Arc::default(),
        };
        let (control, ordered) = (ticket.control.clone(), Instant::now());
        self.jobs.insert(
            ticket.key,
            Job {
                control,
                threads,
                memory,
                ordered,
                stage: Stage::Fetching,
            },
        );
        let inputs = task
            .inputs()
            .into_iter()
            .map(|key| (key, self.cache.slot(key)))
            .collect();
        let promised = self.jobs.values().map(|job| job.memory).sum();
        self.cache.trim(self.limits.memory.saturating_sub(promised));
        let needed_kib = kib(memory.min(self.limits.memory));
        Prepared {
            ticket,
            inputs,
            task,
            memory: self.memory.clone(),
            needed_kib,
            permit: None,
        }
    }

    pub fn launch(&mut self, prepared: Prepared) -> Result<()> {
        let (cores, ended) = (self.limits.cores, self.ended.0.clone());
        let Some(job) = self.current(&prepared.ticket) else {
            return Ok(());
        };
        let mut crew = Crew::new(cores)?;
        crew.widen(job.threads)?;
        crew.spawn(move || {
            let Prepared {
                ticket,
                inputs,
                task,
                permit,
                ..
            } = prepared;
            let input = |key| {
                inputs
                    .get(&key)
                    .and_then(|slot| slot.get())
                    .cloned()
                    .context("an input is missing")
            };
            let result = catch_unwind(AssertUnwindSafe(|| task.run(&input, &*ticket.control)));
            let result =
                result.unwrap_or_else(|_| Err(anyhow!("it panicked; see the worker's log")));
            drop((inputs, permit));
            let _ = ended.send((ticket, Instant::now(), result));
        });
        job.stage = Stage::Running(crew);
        Ok(())
    }

    pub fn widen(&mut self, key: Digest, threads: usize) -> Result<()> {
        match self.jobs.get_mut(&key) {
            Some(Job {
                stage: Stage::Computed(_),
                ..
            })
            | None => {}
            Some(job) => {
                job.threads = threads;
                if let Stage::Running(crew) = &mut job.stage {
                    crew.widen(threads)?;
                }
            }
        }
        Ok(())
    }

    /// A result that exists is still delivered, so that the coordinator can compare it.
    pub fn cancel(&mut self, key: Digest) {
        self.jobs
            .retain(|&other, job| other != key || matches!(job.stage, Stage::Computed(_)));
    }

    pub fn delivered(&mut self, ticket: &Ticket) {
        if self.current(ticket).is_some() {
            self.jobs.remove(&ticket.key);
        }
    }

    /// Downloads end with their connection.
    pub fn drop_unstarted(&mut self) {
        self.jobs
            .retain(|_, job| !matches!(job.stage, Stage::Fetching));
    }

    /// Waits for a task to end. Safe to cancel.
    pub async fn next_ended(&mut self) -> (Digest, Result<Finished>) {
        loop {
            let (ticket, end, result) = self.ended.1.recv().await.expect("we hold a sender");
            let key = ticket.key;
            let Some(job) = self.current(&ticket) else {
                continue;
            };
            let Stage::Running(crew) = &job.stage else {
                continue;
            };
            let (compute_seconds, core_seconds) = crew.seconds(end);
            let label = Label {
                task: Some(key.into()),
                fetch_seconds: (end - job.ordered).as_secs_f64() - compute_seconds,
                compute_seconds,
                core_seconds,
                ..Label::default()
            };
            let finished = result.map(|result| Finished {
                ticket,
                label,
                result: result.into(),
            });
            let name = &key.to_string()[..8];
            match &finished {
                Ok(finished) => {
                    tracing::info!("computed task {name} in {compute_seconds:.2} s");
                    (job.threads, job.memory) = (0, 0);
                    job.stage = Stage::Computed(finished.clone());
                }
                Err(error) => {
                    tracing::info!("task {name} failed: {error:#}");
                    self.jobs.remove(&key);
                }
            }
            return (key, finished);
        }
    }

    pub fn undelivered(&self) -> impl Iterator<Item = Finished> {
        self.jobs.values().filter_map(|job| match &job.stage {
            Stage::Computed(finished) => Some(finished.clone()),
            _ => None,
        })
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        let attempt = |(&key, job): (&Digest, &Job)| Attempt {
            task: Some(key.into()),
            threads: job.threads as u32,
            progress: match job.stage {
                Stage::Computed(_) => 1.0,
                _ => f64::from_bits(job.control.progress.load(Relaxed)),
            },
        };
        self.jobs.iter().map(attempt).collect()
    }

    fn current(&mut self, ticket: &Ticket) -> Option<&mut Job> {
        self.jobs
            .get_mut(&ticket.key)
            .filter(|job| Arc::ptr_eq(&job.control, &ticket.control))
    }
}

fn kib(bytes: u64) -> u32 {
    u32::try_from(bytes >> 10).unwrap_or(u32::MAX)
}
