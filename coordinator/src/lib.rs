//! Has the batches of a job computed by gRPC workers, and keeps the results.
//!
//! [`coordinate`] gives the job a [`Run`], which is a [`pipeline::Executor`]. It knows a task only
//! by its key, cost, memory and inputs.

mod batch;
mod connections;
mod coordinate;
mod endpoint;
mod estimate;
mod events;
mod executor;
mod inputs;
mod local;
mod metrics;
mod publisher;
mod run;
mod scheduler;
mod service;
pub mod status;
mod timings;

pub use coordinate::{Options, coordinate};
pub use endpoint::{Network, create_access};
pub use estimate::Estimate;
pub use local::{LocalWorkers, Size};
pub use publisher::Observer;
pub use run::Run;
