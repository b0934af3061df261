//! A grid search: every candidate's members as one batch of tasks, then their scores as another.

mod grid;
mod held_out;

use anyhow::Result;
use base::Digest;
use bytes::Bytes;
use ensemble::{Outline, Recipe};
use protein::Chain;
use serde::Serialize;

use crate::batch::Batch;
use crate::channels::tabulate;
use crate::executor::{DryRun, Executor};
use crate::task::Task;
use crate::task::score::{ScoreTask, Scores};
use crate::train::{fit, offer, second_stage_key, voting};
use crate::training_set::{Training, TrainingSet};

pub use grid::Grid;
pub use held_out::HeldOut;

/// Best first: by Q3, and among equals in the grid's order.
#[derive(Serialize)]
pub struct Ranking {
    pub held_out_chains: usize,
    pub candidates: Vec<Candidate>,
    /// The first one's recipe, as a file.
    #[serde(skip)]
    pub best: String,
}

#[derive(Serialize)]
pub struct Candidate {
    pub c: f64,
    pub gamma: f64,
    pub features: usize,
    pub members: usize,
    #[serde(flatten)]
    pub scores: Scores,
}

/// `recipes` come from [`Grid::candidates`].
pub fn tune(
    training: &Training,
    recipes: &[Recipe],
    held_out: &HeldOut,
    executor: &mut dyn Executor,
) -> Result<Ranking> {
    let (set, chains) = held_out.split(training, executor.step("reading"))?;
    let (count, residues) = (recipes.len(), chains.iter().map(Chain::len).sum::<usize>());
    tracing::info!(
        "{count} candidates, scored on {} chains of {residues} residues",
        chains.len()
    );
    let keys = DryRun::then_real(executor, |executor| score(&set, recipes, &chains, executor))?;
    let results = executor.run_dir().results();
    let read = |(recipe, key)| Ok((recipe, Scores::from_bytes(&results.get(key)?.result)?));
    let mut ranked = recipes
        .iter()
        .zip(keys)
        .map(read)
        .collect::<Result<Vec<_>>>()?;
    ranked.sort_by(|a, b| b.1.q3.total_cmp(&a.1.q3));
    let ((best, Scores { q3, slope, .. }), held_out_chains) = (ranked[0], chains.len());
    let mut best = best.clone();
    best.probabilities.slope = slope;
    let candidate = |(recipe, scores): (&Recipe, _)| Candidate {
        c: recipe.svm.c,
        gamma: recipe.svm.gamma,
        features: recipe.features,
        members: recipe.members,
        scores,
    };
    Ok(Ranking {
        held_out_chains,
        best: format!(
            "# The best of {count} candidates: Q3 {q3:.2} on {held_out_chains} held-out chains.\n{}",
            best.to_toml()
        ),
        candidates: ranked.into_iter().map(candidate).collect(),
    })
}

/// Returns the key of each recipe's scores.
fn score(
    set: &TrainingSet,
    recipes: &[Recipe],
    chains: &[Chain],
    executor: &mut dyn Executor,
) -> Result<Vec<Digest>> {
    let tabulated = tabulate(set, chains, executor)?;
    let tables = &tabulated.tables;
    let labelled = Vec::from_iter(recipes.iter().map(|recipe| {
        let (svm, r, t) = (recipe.svm, recipe.features, recipe.members);
        let outlines = tables.outlines.iter().map(|outline| outline.varied(recipe));
        (
            outlines.collect(),
            format!(" (C {}, gamma {}, r {r}, t {t})", svm.c, svm.gamma),
        )
    }));
    fit(tables, &labelled, executor)?;

    let (mut corpus, mut offered) = (Vec::new(), offer(tables));
    (chains.iter()).try_for_each(|chain| protein::corpus::write_record(&mut corpus, chain))?;
    let mut add = |bytes: Bytes| {
        let key = Digest::of(&bytes);
        offered.insert(key, bytes);
        key
    };
    let (held_out, channels) = (add(corpus.into()), tabulated.others.map(add));
    let residues = chains.iter().map(Chain::len).sum();
    let costed = |(outlines, label): &(Vec<Outline>, String)| {
        let task = ScoreTask {
            targets: outlines
                .iter()
                .map(|o| (o.clone(), second_stage_key(o)))
                .collect(),
            held_out,
            channels,
        };
        voting(
            format!("the score{label}"),
            Task::Score(task.into()),
            tables,
            outlines,
            residues,
        )
    };
    let tasks = Vec::from_iter(labelled.iter().map(costed));
    let keys = tasks.iter().map(|task| task.task.key()).collect();
    executor.compute(Batch::new("scoring", tasks), &|| Ok(offered.clone()))?;
    Ok(keys)
}
