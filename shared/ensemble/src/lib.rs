//! The PSRSM method: from labelled chains to tasks, from members to a model, and from a model to
//! predictions.
//!
//! ```text
//! Recipe::load(name or file)?.with(&overrides)?
//! Binner::new(recipe, seed), .add(..)? for each chain, .finish()?
//! binned.tables()?                         an Outline for each Target, and a Table for each bin
//! outline.tasks()                          one MemberTask per (bin, subspace)
//! task.train(&table, &monitor)?            a Member; task.check(&table, bytes)? vets one
//! Assembly { .. }.write(..)?               the model file
//! model.queries(..)?, model.answer(..)?    predictions
//! ```

mod binning;
mod bins;
mod channels;
mod cost;
mod encoder;
mod ensemble;
mod error;
mod export;
mod given;
mod language;
mod model;
mod outline;
mod predict;
mod projection;
mod recipe;
mod segments;
pub mod stage;
mod subspace;
mod summary;
mod table;
mod tables;
mod target;
mod task;
mod votes;

use base::{Digest, Random, container};
pub use binning::{Binned, Binner};
pub use bins::{Bin, Merge};
pub use channels::{Channels, Levels};
pub use cost::FLOAT_WORK;
pub use encoder::Input;
pub use error::Error;
pub use export::Export;
pub use given::Given;
pub use language::{EmbedTask, EsmSettings, Vectors};
pub use model::{Assembly, Description, MemberSummary, Model, Versions};
pub use outline::{Outline, TrainingChain};
pub use predict::{BATCH, Query, batches, runs};
pub use projection::{Optimizer, Origin, Projection, ProjectionSettings};
pub use recipe::{Bounds, Overrides, Partition, Recipe, SecondStage, SvmSettings};
pub use summary::{CorpusSummary, Summariser};
pub use table::Table;
pub use tables::Tables;
pub use target::Target;
pub use task::{Member, MemberTask};
pub use votes::Votes;
