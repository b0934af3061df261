//! A worker: it dials a run's coordinator and computes what it is given, until the run ends.
//!
//! Its tasks and their data outlive a connection, so losing one costs no work.

mod cache;
mod connection;
mod dial;
mod inputs;
mod join;
mod limits;
mod pool;
pub mod serve;
mod tasks;

pub use connection::Ending;
pub use join::{Options, join};
pub use limits::Limits;
