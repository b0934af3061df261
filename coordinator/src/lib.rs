//! Running a job: planning its tasks, having them computed, keeping the results, assembling them.
//!
//! [`train`] and [`tune`] are functions over a [`Run`], which [`coordinate`] provides with workers. [`array`]
//! does the same job in separate steps, for an outside scheduler.

mod array;
mod batch;
mod board;
mod connections;
mod endpoint;
mod estimate;
mod host;
mod local;
mod metrics;
mod plan;
mod run;
mod run_dir;
mod scheduler;
mod service;
pub mod status;
mod timings;
mod train;

pub use board::Observer;
pub use endpoint::{Network, create_access};
pub use estimate::Estimate;
pub use host::{Options, coordinate};
pub use local::{LocalWorkers, Size};
pub use run::Run;
