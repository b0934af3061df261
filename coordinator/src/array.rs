//! The main job in three steps that share a directory and need no coordinator.

use std::path::Path;
use std::{fs, process};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use svm::Monitor;

use crate::Training;
use crate::plan::{Plan, Planned};
use crate::results::Results;
use crate::run_dir::RunDir;

/// What a job array must provide for.
#[derive(Serialize)]
pub struct Summary {
    pub tasks: usize,
    /// The tasks without a result, as `sbatch --array` takes them: `0-3,7`.
    pub missing: String,
    /// Of the missing tasks: together, and the most of any one.
    pub core_seconds: f64,
    pub task_core_seconds: f64,
    pub task_bytes: u64,
}

pub fn plan(training: &Training, run_dir: &Path) -> Result<Summary> {
    let (plan, dir) = (Plan::new(training, &())?, RunDir::at(run_dir));
    let _lock = dir.own()?;
    let tasks = plan.tasks();
    plan.save(&dir.plan())?;
    // An earlier coordinator's, which would hide the plan's.
    let _ = fs::remove_file(dir.status());
    let missing = missing(&tasks, &dir.results());
    let to_do = || missing.iter().map(|&number| &tasks[number]);
    Ok(Summary {
        tasks: tasks.len(),
        missing: ranges(&missing),
        core_seconds: to_do().fold(0.0, |sum, task| sum + task.core_seconds()),
        task_core_seconds: to_do().map(Planned::core_seconds).fold(0.0, f64::max),
        task_bytes: to_do().map(|task| task.memory).max().unwrap_or(0),
    })
}

/// Computes a task on the current rayon pool, unless it is done.
pub fn task(run_dir: &Path, number: usize, monitor: &dyn Monitor) -> Result<()> {
    let dir = RunDir::existing(run_dir)?;
    let _lock = dir.share()?;
    let plan = Plan::open(&dir.plan())?;
    let tasks = plan.tasks();
    let unknown = || {
        format!(
            "there is no task {number}: the plan has tasks 0 to {}",
            tasks.len() - 1
        )
    };
    let Planned { name, task, .. } = tasks.get(number).with_context(unknown)?;
    if dir.results().find(task.key()).is_some() {
        tracing::info!("task {number}, {name}, is done already");
        return Ok(());
    }
    let compute = || {
        let inputs = |key| plan.table(key);
        let result = task.run(&inputs, monitor)?;
        task.check(&inputs, &result)?;
        let worker = format!(
            "{}:{}",
            nix::unistd::gethostname()?.display(),
            process::id()
        );
        dir.results().put(task.key(), &worker, &result)
    };
    compute().with_context(|| format!("task {number}, {name}, failed"))?;
    tracing::info!("task {number}, {name}, is done");
    Ok(())
}

pub fn assemble(run_dir: &Path, model: &Path, monitor: &dyn Monitor) -> Result<()> {
    let dir = RunDir::existing(run_dir)?;
    let plan = Plan::open(&dir.plan())?;
    let tasks = plan.tasks();
    let missing = missing(&tasks, &dir.results());
    ensure!(
        missing.is_empty(),
        "{} of {} tasks are missing: {}; run each with `psrsm task {} N`",
        missing.len(),
        tasks.len(),
        ranges(&missing),
        run_dir.display()
    );
    plan.assemble(&dir.results(), model, monitor)
}

fn missing(tasks: &[Planned], results: &Results) -> Vec<usize> {
    (0..tasks.len())
        .filter(|&number| results.find(tasks[number].task.key()).is_none())
        .collect()
}

fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}
