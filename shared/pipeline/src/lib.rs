//! The kinds of task, and the one description of training, tuning and batch prediction.
//!
//! ```text
//! chains -> (embed -> project) -> channels -> members -> (second stage) -> model -> predictions
//! ```
//!
//! Every costly step is a keyed [`Task`]. [`train`] and [`tune`] hand batches of them to an
//! [`Executor`]: a coordinator's workers, [`InProcess`], a job [`array`], or a dry run.

pub mod array;
mod batch;
mod channels;
mod embedding;
mod executor;
mod import;
pub mod prediction;
mod run_dir;
mod task;
mod train;
mod training_set;
pub mod tune;
mod values;
pub mod verify;

pub use batch::{Batch, CostedTask};
pub use executor::{Executor, Follower, InProcess, Offer, Offered};
pub use run_dir::{Pruned, RunDir};
pub use task::{Task, is_permanent};
pub use train::{dry_run, train};
pub use training_set::Training;
pub use values::CorpusHasher;
