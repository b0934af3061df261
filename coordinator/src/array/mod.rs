//! The main job in three steps that share a directory and need no coordinator.

mod job;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, process};

use anyhow::{Context, Result, ensure};
use base::Digest;
use base::Monitor;
use bytes::Bytes;
use serde::Serialize;

use crate::Training;
use crate::plan::Planned;
use crate::run_dir::RunDir;
use base::Store;

pub(crate) use job::{Element, Job};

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
    let (job, dir) = (Job::new(training)?, RunDir::at(run_dir));
    let _lock = dir.own()?;
    let tasks = job.elements();
    job.save(&dir.plan())?;
    // An earlier coordinator's, which would hide the plan's.
    let _ = fs::remove_file(dir.status());
    let missing = missing(&tasks, &dir.results());
    let to_do = || missing.iter().map(|&number| &tasks[number]);
    Ok(Summary {
        tasks: tasks.len(),
        missing: ranges(&missing),
        core_seconds: to_do().fold(0.0, |sum, task| sum + task.core_seconds()),
        task_core_seconds: to_do().map(Element::core_seconds).fold(0.0, f64::max),
        task_bytes: to_do()
            .flat_map(|element| &element.tasks)
            .map(|task| task.memory)
            .max()
            .unwrap_or(0),
    })
}

/// Computes a task on the current rayon pool, unless it is done.
pub fn task(run_dir: &Path, number: usize, monitor: &dyn Monitor) -> Result<()> {
    let dir = RunDir::existing(run_dir)?;
    let _lock = dir.share()?;
    let job = Job::open(&dir.plan())?;
    let tasks = job.elements();
    let unknown = || {
        format!(
            "there is no task {number}: the plan has tasks 0 to {}",
            tasks.len() - 1
        )
    };
    let element = tasks.get(number).with_context(unknown)?;
    let (name, results) = (&element.name, dir.results());
    if element.is_done(&results) {
        tracing::info!("task {number}, {name}, is done already");
        return Ok(());
    }
    compute(&element.tasks, &job.inputs()?, &results, monitor)
        .with_context(|| format!("task {number}, {name}, failed"))?;
    tracing::info!("task {number}, {name}, is done");
    Ok(())
}

/// Computes and stores those of the tasks that have no result, one after another.
fn compute(
    tasks: &[Planned],
    inputs: &BTreeMap<Digest, Bytes>,
    results: &Store,
    monitor: &dyn Monitor,
) -> Result<()> {
    let inputs = |key| inputs.get(&key).cloned().context("the plan lacks an input");
    let worker = format!(
        "{}:{}",
        nix::unistd::gethostname()?.display(),
        process::id()
    );
    for (done, Planned { task, .. }) in tasks.iter().enumerate() {
        if results.find(task.key()).is_none() {
            let result = task.run(
                &inputs,
                &Share {
                    monitor,
                    done,
                    of: tasks.len(),
                },
            )?;
            task.check(&inputs, &result)?;
            results.put(task.key(), &worker, &result)?;
        }
    }
    Ok(())
}

/// Reports one task's progress as that of several.
struct Share<'a> {
    monitor: &'a dyn Monitor,
    done: usize,
    of: usize,
}

impl Monitor for Share<'_> {
    fn progress(&self, fraction: f64) {
        self.monitor
            .progress((self.done as f64 + fraction) / self.of as f64);
    }

    fn cancelled(&self) -> bool {
        self.monitor.cancelled()
    }
}

pub fn assemble(run_dir: &Path, model: &Path, monitor: &dyn Monitor) -> Result<()> {
    let dir = RunDir::existing(run_dir)?;
    ensure!(model != "-", "-o names a file, and cannot be -");
    base::atomic::check(model, [&dir.plan()])?;
    let job = Job::open(&dir.plan())?;
    let tasks = job.elements();
    let missing = missing(&tasks, &dir.results());
    ensure!(
        missing.is_empty(),
        "{} of {} tasks are missing: {}; run each with `psrsm task {} N`",
        missing.len(),
        tasks.len(),
        ranges(&missing),
        run_dir.display()
    );
    let (results, has_members) = (dir.results(), matches!(job, Job::Members(_)));
    let plan = job.into_plan(&results, monitor)?;
    if !has_members {
        let _lock = dir.share()?;
        compute(&plan.tasks(), &plan.tables, &results, monitor)?;
    }
    plan.assemble(&results, model, monitor)
}

fn missing(tasks: &[Element], results: &Store) -> Vec<usize> {
    (0..tasks.len())
        .filter(|&number| !tasks[number].is_done(results))
        .collect()
}

fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}
