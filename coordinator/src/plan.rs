//! From corpus files to the tasks of one model, and from their results to the model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use ensemble::container::{Container, Format, Section, Writer};
use ensemble::{Blueprint, Digest, Planner, Recipe};
use protein::{Chain, corpus};
use serde::{Deserialize, Serialize};
use svm::Monitor;
use task::Task;

use crate::results::Results;

const FORMAT: Format = Format {
    magic: *b"PSRSMPLN",
    version: 1,
    name: "plan",
};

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
}

pub struct Plan {
    pub blueprint: Blueprint,
    pub tables: BTreeMap<Digest, Bytes>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    blueprint: Blueprint,
    tables: BTreeMap<Digest, Section>,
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

impl Plan {
    pub fn new(training: &Training, monitor: &dyn Monitor) -> Result<Self> {
        let mut planner = Planner::new(training.recipe.clone(), training.seed);
        read_chains(&training.corpora, monitor, |chain| planner.add(&chain))?;
        let plan = Self::finish(planner)?;
        plan.describe();
        Ok(plan)
    }

    pub fn finish(planner: Planner) -> Result<Self> {
        let (blueprint, tables) = planner.finish()?;
        let tables = tables
            .iter()
            .map(|table| (table.digest(), table.bytes().clone()))
            .collect();
        Ok(Self { blueprint, tables })
    }

    pub fn describe(&self) {
        let outline = &self.blueprint.outline;
        tracing::info!(
            "corpus: {} chains, {} residues; bins: {}; members in each: {}",
            outline.corpus.chains,
            outline.corpus.residues,
            outline.bins.len(),
            outline.subspaces.len()
        );
        self.blueprint
            .merges
            .iter()
            .for_each(|merge| tracing::warn!("{merge}"));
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

    pub fn assemble(&self, results: &Results, model: &Path, monitor: &dyn Monitor) -> Result<()> {
        let inputs = |key| self.table(key).or_else(|_| Ok(results.get(key)?.result));
        task::assemble(&self.blueprint, &inputs, model, monitor)
    }

    /// The same bins under a recipe that differs only in C, gamma, r and t.
    pub fn varied(&self, recipe: &Recipe) -> Self {
        let outline = self.blueprint.outline.varied(recipe);
        let blueprint = Blueprint {
            outline,
            merges: Vec::new(),
            chains: Vec::new(),
        };
        Self {
            blueprint,
            tables: self.tables.clone(),
        }
    }

    pub fn save(self, path: &Path) -> Result<()> {
        let mut writer = Writer::create(path, &FORMAT)?;
        let tables = self
            .tables
            .iter()
            .map(|(&key, table)| Ok((key, writer.add(table)?)));
        let tables = tables.collect::<Result<_>>()?;
        writer.finish(&Manifest {
            blueprint: self.blueprint,
            tables,
        })?;
        Ok(())
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file =
            Container::map(path, &FORMAT).context("no usable plan; `psrsm plan` writes one")?;
        let Manifest { blueprint, tables } = file.manifest()?;
        let tables = tables
            .into_iter()
            .map(|(key, section)| Ok((key, file.section(section)?)));
        Ok(Self {
            blueprint,
            tables: tables.collect::<Result<_>>()?,
        })
    }
}
