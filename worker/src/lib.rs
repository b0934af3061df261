//! A worker: it dials a run's coordinator and computes what it is given, until the run ends.
//!
//! Its tasks and their data outlive a connection, so losing one costs no work.

mod cache;
mod connection;
mod crew;
mod dial;
mod jobs;
mod limits;
mod membership;
pub mod serve;

pub use limits::Limits;
pub use membership::{Ending, Options, join};
