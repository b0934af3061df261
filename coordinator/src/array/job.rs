//! What `plan` leaves in the run directory for the other two steps.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use base::Digest;
use base::Monitor;
use base::atomic::AtomicFile;
use base::container::{Container, Format, Section, Writer};
use bytes::Bytes;
use ensemble::{Blueprint, Planner, Recipe, Vectors};
use protein::Chain;
use serde::{Deserialize, Serialize};

use crate::plan::{self, Plan, Planned, read_chains};
use crate::{Training, embedding};
use base::Store;

const FORMAT: Format = Format {
    magic: *b"PSRSMPLN",
    version: 1,
    name: "plan",
};

/// An element that embeds loads the weights first, which this many chains repay.
const CHAINS_IN_ELEMENT: usize = 64;
/// Slurm's default limit on an array.
const MOST_ELEMENTS: usize = 1000;

#[expect(clippy::large_enum_variant, reason = "a process has one")]
pub enum Job {
    Members(Plan),
    /// No member can be planned before every chain is embedded, which is nearly all of the work.
    /// So the array embeds, and `assemble` does the rest.
    Embedding(Unembedded),
}

#[derive(Serialize, Deserialize)]
pub struct Unembedded {
    recipe: Recipe,
    seed: u64,
    vectors: Vectors,
    shape: esm::Shape,
    chains: Vec<Chain>,
}

/// One number of the array.
pub struct Element {
    pub name: String,
    pub tasks: Vec<Planned>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::large_enum_variant, reason = "a process has one")]
enum Manifest {
    Members {
        blueprint: Blueprint,
        tables: BTreeMap<Digest, Section>,
    },
    Embedding(Unembedded),
}

impl Job {
    pub fn new(training: &Training) -> Result<Self> {
        let Some(settings) = training.recipe.channels.esm() else {
            return Ok(Self::Members(Plan::new(training.draft(&())?)?));
        };
        let mut planner = Planner::new(training.recipe.clone(), training.seed);
        let mut chains = Vec::new();
        read_chains(&training.corpora, &(), |chain| {
            planner.add(&chain)?;
            let labels = chain.require_labels()?.as_str();
            chains.push(Chain::new(chain.id(), chain.seq())?.with_labels(labels)?);
            Ok(())
        })?;
        plan::draft(planner)?;
        let (checkpoint, vectors) = settings.find()?;
        Ok(Self::Embedding(Unembedded {
            recipe: training.recipe.clone(),
            seed: training.seed,
            shape: checkpoint.shape(),
            vectors,
            chains,
        }))
    }

    pub fn elements(&self) -> Vec<Element> {
        match self {
            Self::Members(plan) => Vec::from_iter(plan.tasks().into_iter().map(|task| Element {
                name: task.name.clone(),
                tasks: vec![task],
            })),
            Self::Embedding(job) => {
                let labelled = |chain: &&Chain| chain.is_labelled();
                let sequences = job.chains.iter().filter(labelled).map(Chain::seq);
                let tasks = embedding::tasks(&job.vectors, job.shape, sequences);
                let count = tasks.len().div_ceil(CHAINS_IN_ELEMENT).min(MOST_ELEMENTS);
                // Dealt in turn, so that the elements cost about the same.
                let hands =
                    (0..count).map(|n| Vec::from_iter(tasks[n..].iter().step_by(count).cloned()));
                Vec::from_iter(hands.map(|tasks| Element {
                    name: format!("the embedding of {} chains", tasks.len()),
                    tasks,
                }))
            }
        }
    }

    /// What the elements' tasks read.
    pub fn inputs(&self) -> Result<BTreeMap<Digest, Bytes>> {
        match self {
            Self::Members(plan) => Ok(plan.tables.clone()),
            Self::Embedding(job) => {
                let settings = job.recipe.channels.esm().context("the plan is damaged")?;
                let weights = settings.load(&job.vectors)?;
                Ok([(job.vectors.input(), weights.into_bytes())].into())
            }
        }
    }

    /// Needs every element's results.
    pub fn into_plan(self, results: &Store, monitor: &dyn Monitor) -> Result<Plan> {
        match self {
            Self::Members(plan) => Ok(plan),
            Self::Embedding(job) => {
                let mut planner = Planner::new(job.recipe, job.seed);
                job.chains.iter().try_for_each(|chain| planner.add(chain))?;
                let mut draft = planner.draft()?;
                embedding::project(&mut draft, &[], &job.vectors, results, monitor)?;
                Plan::new(draft)
            }
        }
    }

    pub fn save(self, path: &Path) -> Result<()> {
        // It holds the training data, and the directory may be one that others can read.
        let mut writer = Writer::new(AtomicFile::create_private(path)?, &FORMAT)?;
        let manifest = match self {
            Self::Members(Plan { blueprint, tables }) => {
                let tables = tables
                    .iter()
                    .map(|(&key, table)| Ok((key, writer.add(table)?)));
                let tables = tables.collect::<Result<_>>()?;
                Manifest::Members { blueprint, tables }
            }
            Self::Embedding(job) => Manifest::Embedding(job),
        };
        writer.finish(&manifest)?;
        Ok(())
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file =
            Container::map(path, &FORMAT).context("no usable plan; `psrsm plan` writes one")?;
        Ok(match file.manifest()? {
            Manifest::Members { blueprint, tables } => {
                let tables = tables
                    .into_iter()
                    .map(|(key, at)| Ok((key, file.section(at)?)));
                let tables = tables.collect::<Result<_>>()?;
                Self::Members(Plan { blueprint, tables })
            }
            Manifest::Embedding(job) => Self::Embedding(job),
        })
    }
}

impl Element {
    pub fn is_done(&self, results: &Store) -> bool {
        self.tasks
            .iter()
            .all(|task| results.find(task.task.key()).is_some())
    }

    pub fn core_seconds(&self) -> f64 {
        self.tasks.iter().map(Planned::core_seconds).sum()
    }
}
