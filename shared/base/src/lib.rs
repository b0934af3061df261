//! What every other crate needs, and none of it about proteins.

pub mod atomic;
pub mod cleanup;
pub mod container;
mod digest;
pub mod output;
pub mod progress;
mod random;
pub mod store;

pub use digest::Digest;
pub use progress::Monitor;
pub use random::{Random, Sampler};
pub use store::{Inputs, Store};
