//! The PSRSM method: from labelled chains to tasks, from members to a model, and from a model to
//! predictions.
//!
//! ```text
//! Recipe::load(name or file)?.with(&overrides)?
//! Planner::new(recipe, seed), .add(&chain)? for each chain, .draft()?
//! draft.project(..)?                       for a language model, after an EmbedTask per sequence
//! draft.finish()?                          a Blueprint and its Tables
//! blueprint.tasks()                        one MemberTask per (bin, subspace)
//! task.train(&table, &monitor)?            a Member; task.check(&table, bytes)? vets one
//! assemble(&blueprint, path, ..)?          the model file
//! Model::open(path)?.predict(&chains)?     with batches(..) to stream
//! ```

mod bins;
mod blueprint;
mod channels;
mod draft;
mod error;
pub mod evaluation;
mod export;
mod language;
mod model;
mod planner;
mod predict;
mod recipe;
mod stage;
mod subspace;
mod table;
mod task;
mod vote;

use base::{Digest, Random, container};
pub use bins::{Bin, Merge};
pub use blueprint::{Blueprint, CorpusSummary, Outline, TrainingChain};
pub use draft::Draft;
pub use error::Error;
pub use evaluation::{
    BinScores, Calibration, ChainScores, Division, Evaluation, Level, Overlap, Relative,
};
pub use export::Export;
pub use language::{EmbedTask, EsmSettings, Projection, Stored, Vectors};
pub use model::{Description, MemberSummary, Model, assemble};
pub use planner::Planner;
pub use predict::{Query, batches};
pub use recipe::{Bounds, Overrides, Partition, Recipe, SecondStage, SvmSettings};
pub use table::Table;
pub use task::{Member, MemberTask};
pub use vote::Votes;

/// Helix, strand and coil, which the solver knows as classes 0, 1 and 2.
const STATES: usize = 3;
