//! From corpus files to the tasks of one model, and from their results to the model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use base::Digest;
use base::Monitor;
use bytes::Bytes;
use ensemble::{Blueprint, Draft, Planner, Recipe};
use pipeline::Task;
use protein::{Chain, corpus};

use base::Store;

/// All that decides a model's bytes.
pub struct Training {
    pub corpora: Vec<PathBuf>,
    pub recipe: Recipe,
    pub seed: u64,
}

/// A task, with what a scheduler and a person need to know of it.
#[derive(Clone)]
pub struct Planned {
    pub name: String,
    pub task: Task,
    /// In the unit of `svm::work_per_second`.
    pub work: f64,
    /// Peak bytes, inputs included.
    pub memory: u64,
    /// The part of that which is its first input, and which a worker's tasks share.
    pub data_bytes: u64,
}

pub struct Plan {
    pub blueprint: Blueprint,
    pub tables: BTreeMap<Digest, Bytes>,
}

/// Passes on each chain of the corpora, and adds the file and line to a complaint about one.
pub fn read_chains(
    corpora: &[PathBuf],
    monitor: &dyn Monitor,
    mut each: impl FnMut(Chain) -> Result<(), ensemble::Error>,
) -> Result<()> {
    for path in corpora {
        let mut reader = corpus::Reader::open(path)?;
        while let Some(chain) = reader.next() {
            match each(chain?) {
                Err(ensemble::Error::Chain(error)) => bail!(reader.locate(error)),
                _ if monitor.cancelled() => bail!(ensemble::Error::Cancelled),
                other => other?,
            }
        }
    }
    Ok(())
}

impl Training {
    pub(crate) fn draft(&self, monitor: &dyn Monitor) -> Result<Draft> {
        let mut planner = Planner::new(self.recipe.clone(), self.seed);
        read_chains(&self.corpora, monitor, |chain| planner.add(&chain))?;
        draft(planner)
    }
}

/// Tells the user what the planner made of the chains.
pub fn draft(planner: Planner) -> Result<Draft> {
    let draft = planner.draft()?;
    tracing::info!(
        "corpus: {} chains, {} residues; bins: {}; members in each: {}",
        draft.corpus.chains,
        draft.corpus.residues,
        draft.bins(),
        draft.recipe.members
    );
    (draft.merges.iter()).for_each(|merge| tracing::warn!("{merge}"));
    Ok(draft)
}

impl Plan {
    pub fn new(draft: Draft) -> Result<Self> {
        let (blueprint, tables) = draft.finish()?;
        let tables = tables
            .iter()
            .map(|table| (table.digest(), table.bytes().clone()))
            .collect();
        Ok(Self { blueprint, tables })
    }

    /// Largest first, which is the best order for a job array too.
    pub fn tasks(&self) -> Vec<Planned> {
        let planned = |(bin, subspace, member): (usize, usize, ensemble::MemberTask)| {
            let bin = &self.blueprint.outline.bins[bin];
            let estimate = svm::estimate(bin.samples, member.features.len(), 3);
            Planned {
                name: format!("member {subspace} of bin {}", bin.name),
                work: estimate.work,
                memory: estimate.bytes + self.tables[&bin.table].len() as u64,
                data_bytes: self.tables[&bin.table].len() as u64,
                task: Task::Member(member),
            }
        };
        let mut tasks: Vec<_> = self.blueprint.tasks().map(planned).collect();
        tasks.sort_by(|a, b| b.work.total_cmp(&a.work));
        tasks
    }

    pub fn table(&self, key: Digest) -> Result<Bytes> {
        self.tables
            .get(&key)
            .cloned()
            .context("the plan lacks a table")
    }

    pub fn assemble(&self, results: &Store, model: &Path, monitor: &dyn Monitor) -> Result<()> {
        let inputs = |key| self.table(key).or_else(|_| Ok(results.get(key)?.result));
        pipeline::assemble(&self.blueprint, &inputs, model, monitor)
    }

    /// The same bins under a recipe that differs only in C, gamma, r and t.
    pub fn varied(&self, recipe: &Recipe) -> Self {
        let outline = self.blueprint.outline.varied(recipe);
        let blueprint = Blueprint {
            outline,
            merges: Vec::new(),
            chains: Vec::new(),
            projection: None,
        };
        Self {
            blueprint,
            tables: self.tables.clone(),
        }
    }
}
