//! Training, for any executor.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use base::Digest;
use ensemble::{Assembly, FLOAT_WORK, MemberTask, Outline, Tables, Target};

use crate::batch::{Batch, CostedTask};
use crate::channels::{Tabulated, tabulate};
use crate::executor::{DryRun, Executor, Offered};
use crate::run_dir::RunDir;
use crate::task::Task;
use crate::training_set::{Training, TrainingSet};

/// Writes the model to what `create` gives at the end, and returns that.
pub fn train<W: Write>(
    training: &Training,
    executor: &mut dyn Executor,
    create: impl FnOnce() -> io::Result<W>,
) -> Result<W> {
    let set = training.read(executor.step("reading"))?;
    train_on(&set, executor, create)
}

/// The batches that [`train`] would ask for. Writes nothing, but may download a language model.
pub fn dry_run(training: &Training, run_dir: &Path) -> Result<Vec<Batch>> {
    svm::Isa::current()?;
    let set = training.read(&())?;
    DryRun::of(RunDir::at(run_dir), |dry| compute(&set, dry))
}

pub(crate) fn train_on<W: Write>(
    set: &TrainingSet,
    executor: &mut dyn Executor,
    create: impl FnOnce() -> io::Result<W>,
) -> Result<W> {
    let Tabulated {
        tables, projection, ..
    } = DryRun::then_real(executor, |e| compute(set, e))?;
    let (offered, results) = (offer(&tables), executor.run_dir().results());
    let parts = |key| match offered.get(&key) {
        Some(table) => Ok(table.clone()),
        None => Ok(results.get(key).map_err(io::Error::other)?.result),
    };
    let target = |outline| Ok((outline, second_stage_key(outline).map(parts).transpose()?));
    let assembly = Assembly {
        targets: tables.outlines.iter().map(target).collect::<Result<_>>()?,
        chains: &tables.chains,
        projection: projection.as_ref(),
    };
    let model = assembly.write(&parts, create()?, executor.step("assembling"))?;
    executor.run_dir().end_list()?;
    Ok(model)
}

/// Every task of one model.
pub(crate) fn compute<'a>(
    set: &'a TrainingSet,
    executor: &mut dyn Executor,
) -> Result<Tabulated<'a>> {
    let tabulated = tabulate(set, &[], executor)?;
    let tables = &tabulated.tables;
    fit(
        tables,
        &[(tables.outlines.clone(), String::new())],
        executor,
    )?;
    Ok(tabulated)
}

/// The members of each model's outlines, and then the second stages. A model's label ends its tasks' names.
pub(crate) fn fit(
    tables: &Tables,
    models: &[(Vec<Outline>, String)],
    executor: &mut dyn Executor,
) -> Result<()> {
    let (mut all_members, mut stages) = (Vec::new(), Vec::new());
    for (outline, label) in models
        .iter()
        .flat_map(|(all, label)| all.iter().map(move |o| (o, label)))
    {
        all_members.extend(members(tables, outline, label));
        let label = match outline.target {
            Target::Three => label.clone(),
            other => format!(" for {}{label}", other.name()),
        };
        if let Some(stage) = outline.recipe.second_stage {
            let task = Task::SecondStage(outline.clone().into());
            let residues = stage.residues.min(outline.corpus.residues);
            let mut task = voting(
                format!("the second stage{label}"),
                task,
                tables,
                std::slice::from_ref(outline),
                residues,
            );
            let weights = ensemble::stage::weights(outline);
            task.work += FLOAT_WORK * (2 * stage.epochs * residues) as f64 * weights as f64;
            stages.push(task);
        }
    }
    executor.compute(Batch::new("training", all_members), &|| Ok(offer(tables)))?;
    if !stages.is_empty() {
        executor.compute(Batch::new("second stage", stages), &|| Ok(offer(tables)))?;
    }
    Ok(())
}

pub(crate) fn offer(tables: &Tables) -> Offered {
    let tables = tables.tables.iter();
    tables
        .map(|table| (table.digest(), table.bytes().clone()))
        .collect()
}

pub(crate) fn second_stage_key(outline: &Outline) -> Option<Digest> {
    (outline.recipe.second_stage).map(|_| Task::SecondStage(outline.clone().into()).key())
}

fn members(tables: &Tables, outline: &Outline, label: &str) -> Vec<CostedTask> {
    let costed = |(bin, subspace, member): (usize, usize, MemberTask)| {
        let table = tables
            .get(member.table)
            .map_or(0, |table| table.bytes().len() as u64);
        let (name, bin) = (outline.member_name(bin, subspace), &outline.bins[bin]);
        let estimate = svm::estimate(bin.samples, member.features.len(), outline.target.classes());
        CostedTask {
            name: name + label,
            work: estimate.work,
            memory: estimate.bytes + table,
            data_bytes: table,
            task: Task::Member(member),
        }
    };
    outline.tasks().map(costed).collect()
}

/// A task in which the outlines' members vote on this many residues.
pub(crate) fn voting(
    name: String,
    task: Task,
    tables: &Tables,
    outlines: &[Outline],
    residues: usize,
) -> CostedTask {
    let members = Vec::from_iter(
        outlines
            .iter()
            .flat_map(|outline| members(tables, outline, "")),
    );
    let outline = &outlines[0];
    let samples: usize = outline.bins.iter().map(|bin| bin.samples).sum();
    // Predicting a residue costs a member about as much as training on one.
    let training: f64 = members.iter().map(|member| member.work).sum();
    let largest = members.iter().map(|member| member.memory).max();
    let inputs: usize = tables.tables.iter().map(|table| table.bytes().len()).sum();
    let coefficients = 24 * samples * outline.subspaces.len() * outlines.len();
    CostedTask {
        name,
        task,
        work: training * residues as f64 / samples as f64,
        memory: largest.unwrap_or(0)
            + (2 * inputs + coefficients + 1000 * residues.min(1 << 18)) as u64,
        data_bytes: 0,
    }
}
