//! What runs batches of tasks, and the two ways that need no other process.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base::progress::Part;
use base::{Digest, Monitor};
use bytes::Bytes;

use crate::batch::{Batch, CostedTask};
use crate::run_dir::{Lock, RunDir};
use crate::task::Task;

/// The inputs of a batch that are not earlier tasks' results.
pub type Offered = BTreeMap<Digest, Bytes>;
/// Makes them, which may mean loading gigabytes: call it only if a task must run.
pub type Offer<'a> = &'a dyn Fn() -> Result<Offered>;
/// Hears how many of a batch's first tasks have their results.
pub type Follower<'a> = &'a mut dyn FnMut(usize) -> Result<()>;

pub trait Executor {
    fn run_dir(&self) -> &RunDir;

    /// Sees to it that the run directory has a sound result for each task.
    fn compute(&mut self, batch: Batch, offer: Offer) -> Result<()>;

    /// The same, for distinct tasks of about one cost whose results are wanted soon, and in order.
    fn follow(&mut self, batch: Batch, offer: Offer, follower: Follower) -> Result<()> {
        let count = batch.tasks.len();
        self.compute(batch, offer).and_then(|()| follower(count))
    }

    /// Starts a phase that the caller works on itself. It lasts until the next phase.
    fn step(&mut self, _phase: &'static str) -> &dyn Monitor {
        &()
    }

    /// Hears once, before the first batch, what a dry run found. It may refuse the run.
    fn announce(&mut self, _batches: &[Batch]) -> Result<()> {
        Ok(())
    }

    /// Whether `compute` only takes note. Nothing is then written, and results may be missing.
    fn is_dry(&self) -> bool {
        false
    }
}

pub(crate) struct DryRun {
    dir: RunDir,
    batches: Vec<Batch>,
}

impl DryRun {
    /// The batches that `steps` asks for.
    pub fn of<T>(
        dir: RunDir,
        steps: impl FnOnce(&mut dyn Executor) -> Result<T>,
    ) -> Result<Vec<Batch>> {
        let mut dry = Self {
            dir,
            batches: Vec::new(),
        };
        steps(&mut dry)?;
        Ok(dry.batches)
    }

    /// Runs `steps` dry, tells the executor what is coming, and then runs them for real.
    pub fn then_real<T>(
        executor: &mut dyn Executor,
        steps: impl Fn(&mut dyn Executor) -> Result<T>,
    ) -> Result<T> {
        executor.step("planning");
        executor.announce(&Self::of(executor.run_dir().clone(), &steps)?)?;
        steps(&mut Recorded::new(executor)?)
    }
}

impl Executor for DryRun {
    fn run_dir(&self) -> &RunDir {
        &self.dir
    }

    fn compute(&mut self, batch: Batch, _: Offer) -> Result<()> {
        self.batches.push(batch);
        Ok(())
    }

    fn is_dry(&self) -> bool {
        true
    }
}

/// Lists in the run directory what each batch needs, so that pruning spares it.
pub(crate) struct Recorded<'a>(&'a mut dyn Executor);

impl<'a> Recorded<'a> {
    pub fn new(executor: &'a mut dyn Executor) -> Result<Self> {
        executor.run_dir().begin_list()?;
        Ok(Self(executor))
    }
}

impl Executor for Recorded<'_> {
    fn run_dir(&self) -> &RunDir {
        self.0.run_dir()
    }

    fn compute(&mut self, batch: Batch, offer: Offer) -> Result<()> {
        let tasks = || batch.tasks.iter().map(|costed| &costed.task);
        let (embeddings, others): (Vec<_>, Vec<_>) =
            tasks().partition(|task| matches!(task, Task::Embed(_)));
        let read = tasks().flat_map(Task::bulk_inputs).copied();
        let embeddings = embeddings.into_iter().map(Task::key).chain(read);
        self.run_dir()
            .list(others.into_iter().map(Task::key), embeddings)?;
        self.0.compute(batch, offer)
    }

    fn step(&mut self, phase: &'static str) -> &dyn Monitor {
        self.0.step(phase)
    }
}

/// Computes one task after another, each on all of the current rayon pool.
pub struct InProcess<'a> {
    dir: RunDir,
    _lock: Lock,
    monitor: &'a dyn Monitor,
    /// Of the work that was announced.
    done: f64,
    total: f64,
}

impl<'a> InProcess<'a> {
    /// Creates the run directory if need be, and keeps other runs out of it.
    pub fn new(run_dir: &Path, monitor: &'a dyn Monitor) -> Result<Self> {
        let dir = RunDir::at(run_dir);
        Ok(Self::holding(dir.own()?, dir, monitor))
    }

    pub(crate) fn holding(_lock: Lock, dir: RunDir, monitor: &'a dyn Monitor) -> Self {
        Self {
            dir,
            _lock,
            monitor,
            done: 0.0,
            total: 0.0,
        }
    }

    fn run(&mut self, costed: &CostedTask, offered: &Offered) -> Result<()> {
        ensure!(!self.monitor.cancelled(), ensemble::Error::Cancelled);
        let (task, results) = (&costed.task, self.dir.results());
        let inputs = |key| match offered.get(&key) {
            Some(bytes) => Ok(bytes.clone()),
            None => Ok(results.map(key)?.result),
        };
        let total = self.total.max(self.done + costed.work);
        let part = Part {
            whole: self.monitor,
            from: self.done / total,
            to: (self.done + costed.work) / total,
        };
        let result = task.run(&inputs, &part)?;
        task.check(&inputs, &result)?;
        let worker = format!(
            "{}:{}",
            nix::unistd::gethostname()?.display(),
            std::process::id()
        );
        results.put(task.key(), &worker, &result)?;
        part.progress(1.0);
        self.done += costed.work;
        Ok(())
    }
}

impl Executor for InProcess<'_> {
    fn run_dir(&self) -> &RunDir {
        &self.dir
    }

    fn compute(&mut self, batch: Batch, offer: Offer) -> Result<()> {
        self.follow(batch, offer, &mut |_| Ok(()))
    }

    fn follow(&mut self, batch: Batch, offer: Offer, follower: Follower) -> Result<()> {
        let mut offered = None;
        for (done, task) in (1..).zip(&batch.tasks) {
            if self.dir.results().find(task.task.key()).is_none() {
                let inputs = offered.take().map_or_else(offer, Ok)?;
                self.run(task, &inputs)
                    .with_context(|| format!("{} failed", task.name))?;
                offered = Some(inputs);
            }
            follower(done)?;
        }
        Ok(())
    }

    /// The caller's own steps are short, and report no progress.
    fn step(&mut self, _: &'static str) -> &dyn Monitor {
        self.monitor
    }

    fn announce(&mut self, batches: &[Batch]) -> Result<()> {
        let results = self.dir.results();
        let (to_do, done): (Vec<_>, Vec<_>) =
            batches.iter().map(|batch| batch.to_do(&results)).unzip();
        self.total = to_do.iter().flatten().map(|task| task.work).sum();
        let done: usize = done.iter().sum();
        if done > 0 {
            tracing::info!(
                "reusing {done} finished task(s) in {}",
                self.dir.path().display()
            );
        }
        Ok(())
    }
}
