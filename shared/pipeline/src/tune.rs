//! A grid search: every candidate's members as one batch of tasks, then their scores as another.

mod grid;
mod held_out;

use anyhow::Result;
use base::Digest;
use bytes::Bytes;
use ensemble::{Outline, Recipe};
use protein::Chain;
use protein::score::Difference;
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
    pub window: usize,
    /// Its Q3 less the best one's, and whether the held-out chains cannot tell the two apart.
    pub difference: Option<Difference>,
    pub ties_with_best: bool,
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
    let (trained, chains) = held_out.split(training, executor.step("reading"))?;
    // Each window has tables of its own.
    let sets = recipes
        .chunk_by(|a, b| a.window == b.window)
        .map(|recipes| {
            let training = Training {
                recipe: recipes[0].clone(),
                ..training.clone()
            };
            Ok((
                training.collect(|sink| Ok(trained.iter().cloned().try_for_each(sink)?))?,
                recipes,
            ))
        });
    let sets = sets.collect::<Result<Vec<_>>>()?;
    drop(trained);
    let (count, residues) = (recipes.len(), chains.iter().map(Chain::len).sum::<usize>());
    tracing::info!(
        "{count} candidates, scored on {} chains of {residues} residues",
        chains.len()
    );
    let keys = DryRun::then_real(executor, |executor| {
        let keys = sets
            .iter()
            .map(|(set, recipes)| score(set, recipes, &chains, executor));
        Ok(keys.collect::<Result<Vec<_>>>()?.concat())
    })?;
    let results = executor.run_dir().results();
    let read = |(recipe, key)| Ok((recipe, Scores::from_bytes(&results.get(key)?.result)?));
    let mut ranked = recipes
        .iter()
        .zip(keys)
        .map(read)
        .collect::<Result<Vec<_>>>()?;
    ranked.sort_by(|a, b| b.1.q3.total_cmp(&a.1.q3));
    let (
        (
            best,
            Scores {
                q3, slope, counts, ..
            },
        ),
        held_out_chains,
    ) = (ranked[0].clone(), chains.len());
    let mut best = best.clone();
    best.probabilities.slope = slope;
    let candidate = |(recipe, mut scores): (&Recipe, Scores)| {
        let difference = paired(&std::mem::take(&mut scores.counts), &counts);
        Candidate {
            c: recipe.svm.c,
            gamma: recipe.svm.gamma,
            features: recipe.features,
            members: recipe.members,
            window: recipe.window,
            ties_with_best: difference.is_none_or(|own| !own.is_clear()),
            difference,
            scores,
        }
    };
    Ok(Ranking {
        held_out_chains,
        best: format!(
            "# The best of {count} candidates: Q3 {q3:.2} on {held_out_chains} held-out chains.\n{}",
            best.to_file(training.seed)
        ),
        candidates: ranked.into_iter().map(candidate).collect(),
    })
}

/// In Q3, from each chain's right and labelled residues.
fn paired(own: &[[u64; 2]], best: &[[u64; 2]]) -> Option<Difference> {
    Difference::of(own.len().min(best.len()), |chains| {
        let sum = |counts: &[[u64; 2]], which: usize| {
            chains.iter().map(|&at| counts[at][which]).sum::<u64>() as f64
        };
        Some(100.0 * (sum(own, 0) - sum(best, 0)) / sum(own, 1))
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
