//! The tasks that this worker holds, from the order to start until the receipt for the result.
//!
//! The coordinator counts cores and memory too, but it gives away those of a cancelled task at
//! once. Here they stay taken until its threads have stopped.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use base::Digest;
use bytes::Bytes;
use pipeline::Task;
use proto::training::{Attempt, Header};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::cache::{Cache, Slot};
use crate::inputs::{Input, Source};
use crate::limits::Limits;
use crate::pool::Pool;

pub struct Tasks {
    limits: Limits,
    tasks: BTreeMap<Digest, HeldTask>,
    cache: Cache,
    cores: Arc<Semaphore>,
    /// In KiB.
    memory: Arc<Semaphore>,
    ended: (UnboundedSender<Ended>, UnboundedReceiver<Ended>),
}

struct HeldTask {
    handle: Arc<Handle>,
    threads: usize,
    /// Its estimate, and then the size of its result.
    memory: u64,
    reserved: Option<OwnedSemaphorePermit>,
    ordered: Instant,
    stage: Stage,
}

enum Stage {
    Fetching,
    Running(Pool),
    Computed(Computed),
}

/// Of one attempt: news of a task that was cancelled or replaced must not touch its successor.
pub struct Handle {
    pub key: Digest,
    progress: AtomicU64,
    cancel: CancellationToken,
}

/// A task that has its memory and its inputs.
pub struct Ready {
    pub handle: Arc<Handle>,
    task: Task,
    inputs: BTreeMap<Digest, Input>,
    reserved: OwnedSemaphorePermit,
}

#[derive(Clone)]
pub struct Computed {
    pub handle: Arc<Handle>,
    pub header: Header,
    pub result: Bytes,
}

type Ended = (Arc<Handle>, Instant, OwnedSemaphorePermit, Result<Vec<u8>>);

impl base::Monitor for Handle {
    fn progress(&self, fraction: f64) {
        self.progress.store(fraction.to_bits(), Relaxed);
    }

    fn cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }
}

impl Drop for HeldTask {
    fn drop(&mut self) {
        self.handle.cancel.cancel();
    }
}

impl Tasks {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            tasks: BTreeMap::new(),
            cache: Cache::default(),
            cores: Arc::new(Semaphore::new(limits.cores)),
            memory: Arc::new(Semaphore::new(kib(limits.memory) as usize)),
            ended: unbounded_channel(),
        }
    }

    /// The future readies the task for [`launch`](Self::launch), unless it is cancelled first.
    pub fn accept(
        &mut self,
        task: Task,
        threads: usize,
        memory: u64,
        source: Source,
    ) -> (Arc<Handle>, impl Future<Output = Result<Ready>> + use<>) {
        let handle = Arc::new(Handle {
            key: task.key(),
            progress: AtomicU64::default(),
            cancel: CancellationToken::new(),
        });
        let held = HeldTask {
            handle: handle.clone(),
            threads,
            memory,
            reserved: None,
            ordered: Instant::now(),
            stage: Stage::Fetching,
        };
        self.tasks.insert(handle.key, held);
        let input = |key, slot, is_bulk| (key, Input { slot, is_bulk });
        let kept = task
            .inputs()
            .into_iter()
            .map(|key| input(key, self.cache.slot(key), false));
        let bulk = task
            .bulk_inputs()
            .iter()
            .map(|&key| input(key, Slot::default(), true));
        let inputs = BTreeMap::from_iter(kept.chain(bulk));
        let promised = self.tasks.values().map(|task| task.memory).sum();
        self.cache.trim(self.limits.memory.saturating_sub(promised));
        let needed = kib(memory.min(self.limits.memory));
        let reserving = self.memory.clone().acquire_many_owned(needed);
        let (same, cancel) = (handle.clone(), handle.cancel.clone());
        let ready = cancel.run_until_cancelled_owned(async move {
            let reserved = reserving.await?;
            source.fill(inputs.clone()).await?;
            Ok(Ready {
                handle,
                task,
                inputs,
                reserved,
            })
        });
        (same, async { ready.await.context("it was cancelled")? })
    }

    pub fn launch(&mut self, ready: Ready) -> Result<()> {
        let (most, cores, ended) = (self.limits.cores, self.cores.clone(), self.ended.0.clone());
        let Some(task) = self.current(&ready.handle) else {
            return Ok(());
        };
        let mut pool = Pool::new(most, cores)?;
        pool.widen(task.threads)?;
        pool.spawn(move || {
            let input = |key| {
                let bytes = ready.inputs.get(&key).and_then(|input| input.slot.get());
                bytes.cloned().context("an input is missing")
            };
            let run = AssertUnwindSafe(|| ready.task.run(&input, &*ready.handle));
            let result = catch_unwind(run);
            let result =
                result.unwrap_or_else(|_| Err(anyhow!("it panicked; see the worker's log")));
            drop(ready.inputs);
            let _ = ended.send((ready.handle, Instant::now(), ready.reserved, result));
        });
        task.stage = Stage::Running(pool);
        Ok(())
    }

    pub fn widen(&mut self, key: Digest, threads: usize) -> Result<()> {
        if let Some(task) = self.tasks.get_mut(&key).filter(|task| task.threads > 0) {
            task.threads = threads;
            if let Stage::Running(pool) = &mut task.stage {
                pool.widen(threads)?;
            }
        }
        Ok(())
    }

    /// A result that exists is still delivered, so that the coordinator can compare it.
    pub fn cancel(&mut self, key: Digest) {
        self.tasks
            .retain(|&other, task| other != key || matches!(task.stage, Stage::Computed(_)));
    }

    /// False if the attempt was over already.
    pub fn remove(&mut self, handle: &Arc<Handle>) -> bool {
        self.current(handle).is_some() && self.tasks.remove(&handle.key).is_some()
    }

    /// Downloads end with their connection.
    pub fn drop_unstarted(&mut self) {
        self.tasks
            .retain(|_, task| !matches!(task.stage, Stage::Fetching));
    }

    /// Waits for a task to end. Safe to cancel.
    pub async fn next_ended(&mut self) -> (Digest, Result<Computed>) {
        loop {
            let ended = self.ended.1.recv().await;
            let (handle, end, mut reserved, result) = ended.expect("we hold a sender");
            let key = handle.key;
            let Some(task) = self.current(&handle) else {
                continue;
            };
            let Stage::Running(pool) = &task.stage else {
                continue;
            };
            let (compute_seconds, core_seconds) = pool.seconds(end);
            let header = Header {
                task: Some(key.into()),
                fetch_seconds: (end - task.ordered).as_secs_f64() - compute_seconds,
                compute_seconds,
                core_seconds,
                ..Header::default()
            };
            let computed = result.map(|result| Computed {
                handle,
                header,
                result: result.into(),
            });
            let name = &key.to_string()[..8];
            match &computed {
                Ok(computed) => {
                    tracing::info!("computed task {name} in {compute_seconds:.2} s");
                    (task.threads, task.memory) = (0, computed.result.len() as u64);
                    let kept = reserved.num_permits().min(kib(task.memory) as usize);
                    task.reserved = reserved.split(kept);
                    task.stage = Stage::Computed(computed.clone());
                }
                Err(error) => {
                    tracing::info!("task {name} failed: {error:#}");
                    self.tasks.remove(&key);
                }
            }
            return (key, computed);
        }
    }

    pub fn undelivered(&self) -> impl Iterator<Item = Computed> {
        self.tasks.values().filter_map(|task| match &task.stage {
            Stage::Computed(computed) => Some(computed.clone()),
            _ => None,
        })
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        let attempt = |(&key, task): (&Digest, &HeldTask)| match &task.stage {
            Stage::Computed(computed) => computed.attempt(),
            _ => Attempt {
                task: Some(key.into()),
                threads: task.threads as u32,
                progress: f64::from_bits(task.handle.progress.load(Relaxed)),
                result_bytes: 0,
            },
        };
        self.tasks.iter().map(attempt).collect()
    }

    fn current(&mut self, handle: &Arc<Handle>) -> Option<&mut HeldTask> {
        let task = self.tasks.get_mut(&handle.key);
        task.filter(|task| Arc::ptr_eq(&task.handle, handle))
    }
}

impl Computed {
    pub fn attempt(&self) -> Attempt {
        Attempt {
            task: Some(self.handle.key.into()),
            threads: 0,
            progress: 1.0,
            result_bytes: self.result.len() as u64,
        }
    }
}

fn kib(bytes: u64) -> u32 {
    u32::try_from(bytes >> 10).unwrap_or(u32::MAX)
}
