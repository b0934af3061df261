//! The PSRSM method: from labelled chains to tasks, from members to a model, and from a model to
//! predictions.
//!
//! ```text
//! Recipe::load(name or file)?.with(&overrides)?
//! Binner::new(recipe, seed), .add(..)? for each chain, .finish()?
//! binned.tables()?                         an Outline, and a Table for each bin
//! outline.tasks()                          one MemberTask per (bin, subspace)
//! task.train(&table, &monitor)?            a Member; task.check(&table, bytes)? vets one
//! Assembly { .. }.write(..)?               the model file
//! Model::open(path)?.predict(&chains)?     with batches(..) to stream
//! ```

mod binning;
mod bins;
mod channels;
mod error;
mod export;
mod language;
mod model;
mod outline;
mod predict;
mod recipe;
pub mod stage;
mod subspace;
mod table;
mod task;
mod vote;

use base::{Digest, Random, container};
pub use binning::{Binned, Binner, NoChannels, Tables};
pub use bins::{Bin, Merge};
pub use channels::{Channels, Levels};
pub use error::Error;
pub use export::Export;
pub use language::{EmbedTask, EsmSettings, Projection, Vectors};
pub use model::{Assembly, Description, MemberSummary, Model, Versions};
pub use outline::{CorpusSummary, Outline, TrainingChain};
pub use predict::{Query, batches};
pub use recipe::{Bounds, Overrides, Partition, Recipe, SecondStage, SvmSettings};
pub use table::Table;
pub use task::{Member, MemberTask};
pub use vote::Votes;

/// Helix, strand and coil, which the solver knows as classes 0, 1 and 2.
pub const STATES: usize = 3;
/// A member decides between each two of them.
const PAIRS: usize = STATES * (STATES - 1) / 2;
