//! Training in three steps that share a directory and need no coordinator.
//!
//! The array is the first batch of tasks that lacks a result. Each step runs the same description
//! of training as far as that batch; `assemble` then goes on to the end.

mod plan;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base::Monitor;
use serde::Serialize;

use crate::batch::{Batch, CostedTask};
use crate::executor::{DryRun, Executor, InProcess, Offer, Recorded};
use crate::run_dir::RunDir;
use crate::train::{compute, train_on};
use crate::training_set::{Training, TrainingSet};
use plan::Plan;

/// What a job array must provide for.
#[derive(Serialize)]
pub struct Summary {
    /// What the tasks do, such as "training".
    pub phase: &'static str,
    pub tasks: usize,
    /// The tasks without a result, as `sbatch --array` takes them: `0-3,7`.
    pub missing: String,
    /// Of the missing tasks: together, and the most of any one.
    pub core_seconds: f64,
    pub task_core_seconds: f64,
    pub task_bytes: u64,
    /// The most of any later task, which `assemble` computes.
    pub assemble_bytes: u64,
}

/// The batch that the plan in a run directory stands for.
pub struct Array {
    pub batch: Batch,
    /// The numbers of its tasks that have no result.
    pub missing: Vec<usize>,
}

impl Array {
    pub fn read(dir: &RunDir) -> Result<Self> {
        Self::of(&Plan::open(&dir.plan())?, dir)
    }

    fn of(plan: &Plan, dir: &RunDir) -> Result<Self> {
        let batches = DryRun::of(dir.clone(), |dry| compute(&plan.set, dry))?;
        let batch = batches.into_iter().nth(plan.batch);
        Ok(Self::new(batch.context("the plan is damaged")?, dir))
    }

    fn new(batch: Batch, dir: &RunDir) -> Self {
        let is_missing = |&n: &usize| dir.results().find(batch.tasks[n].task.key()).is_none();
        let missing = (0..batch.tasks.len()).filter(is_missing).collect();
        Self { batch, missing }
    }

    pub fn to_do(&self) -> impl Iterator<Item = &CostedTask> {
        self.missing.iter().map(|&number| &self.batch.tasks[number])
    }
}

/// Shows each batch to a function, until that says to stop.
struct Visit<'a> {
    dir: &'a RunDir,
    stops: &'a mut dyn FnMut(Batch, Offer) -> Result<bool>,
}

#[derive(Debug, thiserror::Error)]
#[error("the training was stopped early")]
struct Stop;

impl Executor for Visit<'_> {
    fn run_dir(&self) -> &RunDir {
        self.dir
    }

    fn compute(&mut self, batch: Batch, offer: Offer) -> Result<()> {
        ensure!(!(self.stops)(batch, offer)?, Stop);
        Ok(())
    }
}

fn visit(set: &TrainingSet, executor: &mut dyn Executor) -> Result<()> {
    match compute(set, executor) {
        Err(error) if !error.is::<Stop>() => Err(error),
        _ => Ok(()),
    }
}

pub fn plan(training: &Training, run_dir: &Path) -> Result<Summary> {
    let (set, dir) = (training.read(&())?, RunDir::at(run_dir));
    let (_lock, mut seen) = (dir.own()?, Vec::new());
    let stops = &mut |batch, _: Offer| {
        seen.push(Array::new(batch, &dir));
        Ok(seen.iter().any(|array| !array.missing.is_empty()))
    };
    visit(&set, &mut Recorded::new(&mut Visit { dir: &dir, stops })?)?;
    let later = DryRun::of(dir.clone(), |dry| compute(&set, dry))?.split_off(seen.len());
    let later = later.iter().flat_map(|batch| &batch.tasks);
    let array = seen.pop().expect("every training has members");
    Plan {
        set,
        batch: seen.len(),
    }
    .save(&dir.plan())?;
    // An earlier coordinator's, which would hide the plan's.
    let _ = fs::remove_file(dir.status());
    let seconds = || array.to_do().map(CostedTask::core_seconds);
    Ok(Summary {
        phase: array.batch.phase,
        assemble_bytes: later.map(|task| task.memory).max().unwrap_or(0),
        tasks: array.batch.tasks.len(),
        missing: ranges(&array.missing),
        core_seconds: seconds().fold(0.0, |sum, seconds| sum + seconds),
        task_core_seconds: seconds().fold(0.0, f64::max),
        task_bytes: array.to_do().map(|task| task.memory).max().unwrap_or(0),
    })
}

/// Computes a task on the current rayon pool, unless it is done.
pub fn task(run_dir: &Path, number: usize, monitor: &dyn Monitor) -> Result<()> {
    let dir = RunDir::existing(run_dir)?;
    let mut here = InProcess::holding(dir.share()?, dir.clone(), monitor);
    let plan = Plan::open(&dir.plan())?;
    let mut earlier = 0..plan.batch;
    let stops = &mut |Batch { phase, tasks }, offer: Offer| {
        if earlier.next().is_some() {
            return Ok(false);
        }
        let Some(last) = tasks.len().checked_sub(1) else {
            tracing::info!("task {number} is done already");
            return Ok(true);
        };
        let unknown = || format!("there is no task {number}: the plan has tasks 0 to {last}");
        let task = tasks.into_iter().nth(number).with_context(unknown)?;
        let name = format!("task {number}, {}, is done", task.name);
        let already = dir
            .results()
            .find(task.task.key())
            .map_or("", |_| " already");
        here.compute(
            Batch {
                phase,
                tasks: vec![task],
            },
            offer,
        )?;
        tracing::info!("{name}{already}");
        Ok(true)
    };
    visit(&plan.set, &mut Visit { dir: &dir, stops })
}

/// Computes whatever follows the array's batch, on the current rayon pool, and writes the model.
pub fn assemble<W: Write>(
    run_dir: &Path,
    create: impl FnOnce() -> io::Result<W>,
    monitor: &dyn Monitor,
) -> Result<W> {
    let dir = RunDir::existing(run_dir)?;
    let plan = Plan::open(&dir.plan())?;
    let Array { batch, missing } = Array::of(&plan, &dir)?;
    ensure!(
        missing.is_empty(),
        "{} of {} tasks are missing: {}; run each with `psrsm task {} N`",
        missing.len(),
        batch.tasks.len(),
        ranges(&missing),
        run_dir.display()
    );
    train_on(
        &plan.set,
        &mut InProcess::holding(dir.share()?, dir, monitor),
        create,
    )
}

fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}
