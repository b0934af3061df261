//! The main job.

use std::path::Path;

use anyhow::Result;
use base::atomic;

use crate::plan::Plan;
use crate::run_dir::RunDir;
use crate::{Estimate, LocalWorkers, Run, Training, embedding};

pub fn train(run: &mut Run, training: &Training, model: &Path) -> Result<()> {
    atomic::check(model, &training.corpora)?;
    let mut draft = run.work("reading", |monitor| training.draft(monitor))?;
    run.embed(&mut draft, &[])?;
    let plan = run.work("planning", |_| Plan::new(draft))?;
    run.compute("training", plan.tasks(), plan.tables.clone())?;
    let results = run.dir.results();
    run.overhead("assembling", |monitor| {
        plan.assemble(&results, model, monitor)
    })?;
    run.model = Some(model.to_owned());
    Ok(())
}

/// What [`train`] would take. Writes nothing, but may download a language model.
pub fn dry_run(training: &Training, run_dir: &Path, local: &LocalWorkers) -> Result<Estimate> {
    svm::Isa::current()?;
    let (mut draft, mut tasks) = (training.draft(&())?, Vec::new());
    if let Some(settings) = training.recipe.channels.esm() {
        let (checkpoint, vectors) = settings.find()?;
        tasks = embedding::tasks(&vectors, checkpoint.shape(), draft.sequences());
        draft.fill_with_zeros();
    }
    tasks.extend(Plan::new(draft)?.tasks());
    let results = RunDir::at(run_dir).results();
    let to_do: Vec<_> = tasks
        .iter()
        .filter(|task| results.find(task.task.key()).is_none())
        .collect();
    Ok(Estimate::new(tasks.len(), &to_do, local))
}
