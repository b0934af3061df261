//! A grid search: every candidate's members as one batch of tasks, then their scores as another.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use base::Digest;
use base::atomic;
use bytes::Bytes;
use ensemble::{Draft, Overrides, Planner, Recipe};
use pipeline::{ScoreTask, Scores, Task};
use protein::{Chain, corpus};
use serde::Serialize;

use crate::plan::{self, Plan, Planned, read_chains};
use crate::{Run, Training};

const MAX_CANDIDATES: usize = 1000;
/// Around the recipe's C and gamma, when no values at all are given.
const DEFAULT_FACTORS: [f64; 3] = [0.5, 1.0, 2.0];

/// An empty list stands for the recipe's value.
pub struct Grid {
    pub c: Vec<f64>,
    pub gamma: Vec<f64>,
    pub features: Vec<usize>,
    pub members: Vec<usize>,
}

pub enum HeldOut {
    Corpora(Vec<PathBuf>),
    /// Of the training corpus's sequences, drawn by the seed.
    Share(f64),
}

/// Best first: by Q3, and among equals in the grid's order.
#[derive(Serialize)]
pub struct Ranking {
    pub held_out_chains: usize,
    pub candidates: Vec<Candidate>,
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

impl Grid {
    pub fn candidates(mut self, base: &Recipe) -> Result<Vec<Recipe>> {
        let sizes = [
            self.c.len(),
            self.gamma.len(),
            self.features.len(),
            self.members.len(),
        ];
        let size = sizes
            .iter()
            .fold(1, |size: usize, &values| size.saturating_mul(values.max(1)));
        ensure!(
            size <= MAX_CANDIDATES,
            "the grid has {size} candidates, and the limit is {MAX_CANDIDATES}"
        );
        if sizes == [0; 4] {
            self.c = DEFAULT_FACTORS.map(|factor| factor * base.svm.c).into();
            self.gamma = DEFAULT_FACTORS.map(|factor| factor * base.svm.gamma).into();
        }
        let mut recipes = Vec::new();
        for members in choices(&self.members) {
            for features in choices(&self.features) {
                for c in choices(&self.c) {
                    for gamma in choices(&self.gamma) {
                        let overrides = Overrides {
                            members,
                            features,
                            c,
                            gamma,
                            ..Overrides::default()
                        };
                        let recipe = base.clone().with(&overrides)?;
                        if !recipes.contains(&recipe) {
                            recipes.push(recipe);
                        }
                    }
                }
            }
        }
        Ok(recipes)
    }
}

fn choices<T: Copy>(values: &[T]) -> impl Iterator<Item = Option<T>> {
    (0..values.len().max(1)).map(|index| values.get(index).copied())
}

/// `recipes` come from [`Grid::candidates`]. Writes the best one to `output`.
pub fn tune(
    run: &mut Run,
    training: &Training,
    recipes: &[Recipe],
    held_out: &HeldOut,
    output: &Path,
) -> Result<Ranking> {
    base::atomic::check(output, &training.corpora)?;
    if let HeldOut::Corpora(corpora) = held_out {
        base::atomic::check(output, corpora)?;
    }
    let (mut draft, chains) = run.work("reading", |monitor| split(training, held_out, monitor))?;
    let channels = run.embed(&mut draft, &chains)?;
    let channels = channels.map(|bytes| (Digest::of(&bytes), Bytes::from(bytes)));
    let plan = run.work("planning", |_| Plan::new(draft))?;
    let mut text = Vec::new();
    chains
        .iter()
        .try_for_each(|chain| corpus::write_record(&mut text, chain))?;
    let corpus = (Digest::of(&text), Bytes::from(text));
    let residues = chains.iter().map(Chain::len).sum();
    tracing::info!(
        "{} candidates, scored on {} chains of {residues} residues",
        recipes.len(),
        chains.len()
    );

    let (mut members, mut scorings) = (Vec::new(), Vec::new());
    for recipe in recipes {
        let candidate = plan.varied(recipe);
        let label = format!(
            "C {}, gamma {}, r {}, t {}",
            recipe.svm.c, recipe.svm.gamma, recipe.features, recipe.members
        );
        let tasks = candidate.tasks();
        scorings.push(scoring(
            &candidate,
            &tasks,
            &label,
            &corpus,
            channels.as_ref().map(|c| c.0),
            residues,
        ));
        members.extend(tasks.into_iter().map(|task| Planned {
            name: format!("{} ({label})", task.name),
            ..task
        }));
    }
    run.compute("training", members, plan.tables)?;
    run.compute(
        "scoring",
        scorings.clone(),
        [corpus].into_iter().chain(channels),
    )?;

    let read = |scoring: &Planned| Scores::from_bytes(&run.inputs.get(scoring.task.key())?);
    let scores = scorings.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut ranked: Vec<_> = recipes.iter().zip(scores).collect();
    ranked.sort_by(|a, b| b.1.q3.total_cmp(&a.1.q3));
    let (best, Scores { q3, .. }) = ranked[0];
    let header = format!(
        "# The best of {} candidates: Q3 {q3:.2} on {} held-out chains.\n",
        ranked.len(),
        chains.len()
    );
    atomic::write(output, (header + &best.to_toml()).as_bytes())?;
    let candidate = |(recipe, scores): (&Recipe, _)| Candidate {
        c: recipe.svm.c,
        gamma: recipe.svm.gamma,
        features: recipe.features,
        members: recipe.members,
        scores,
    };
    Ok(Ranking {
        held_out_chains: chains.len(),
        candidates: ranked.into_iter().map(candidate).collect(),
    })
}

/// The draft of the training chains, and the held-out chains. No sequence is on both sides.
fn split(
    training: &Training,
    held_out: &HeldOut,
    monitor: &dyn base::Monitor,
) -> Result<(Draft, Vec<Chain>)> {
    let new_planner = || Planner::new(training.recipe.clone(), training.seed);
    // `probe` only finds out, before hours of training, whether a chain can be scored.
    let (mut planner, mut probe, mut chains) = (new_planner(), new_planner(), Vec::new());
    let mut hold_out = |chain: Chain| probe.add(&chain).map(|()| chains.push(chain));
    let share = match held_out {
        HeldOut::Corpora(corpora) => read_chains(corpora, monitor, &mut hold_out).map(|()| 0.0)?,
        HeldOut::Share(share) => *share,
    };
    read_chains(&training.corpora, monitor, |chain| {
        let hash = Digest::of(&[&training.seed.to_le_bytes(), chain.seq().as_bytes()].concat());
        let draw = u64::from_le_bytes(hash.0.as_chunks().0[0]) as f64 / u64::MAX as f64;
        if draw < share {
            hold_out(chain)
        } else {
            planner.add(&chain)
        }
    })?;
    let draft = plan::draft(planner)?;

    let trained: HashSet<_> = draft.sequences().collect();
    let seen = chains
        .extract_if(.., |chain| trained.contains(chain.seq()))
        .count();
    if seen > 0 {
        tracing::warn!(
            "leaving out {seen} held-out chains whose sequences are in the training corpus"
        );
    }
    chains.retain(|chain| chain.is_labelled());
    ensure!(
        !chains.is_empty(),
        "no labelled chain is held out: give other chains with --valid, or raise --held-out"
    );
    Ok((draft, chains))
}

fn scoring(
    candidate: &Plan,
    members: &[Planned],
    label: &str,
    corpus: &(Digest, Bytes),
    channels: Option<Digest>,
    residues: usize,
) -> Planned {
    let outline = candidate.blueprint.outline.clone();
    let samples: usize = outline.bins.iter().map(|bin| bin.samples).sum();
    let fitted = outline
        .recipe
        .second_stage
        .map_or(0, |stage| stage.residues.min(samples));
    // Predicting a residue costs a member about as much as training on one.
    let training: f64 = members.iter().map(|member| member.work).sum();
    let inputs: usize = candidate
        .tables
        .values()
        .chain([&corpus.1])
        .map(Bytes::len)
        .sum();
    let coefficients = 24 * samples * outline.subspaces.len();
    Planned {
        name: format!("the score of {label}"),
        work: training * (residues + fitted) as f64 / samples as f64,
        memory: members[0].memory + (2 * inputs + coefficients + 1000 * fitted) as u64,
        data_bytes: 0,
        task: Task::Score(Box::new(ScoreTask {
            outline,
            held_out: corpus.0,
            channels,
        })),
    }
}
