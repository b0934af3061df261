//! Chains, their states, the files that hold them, and the scores of a prediction.

pub mod atomic;
mod chain;
pub mod corpus;
mod error;
mod state;
pub mod text;

pub use chain::{AMINO_ACIDS, Chain, MAX_RESIDUES};
pub use error::{Error, Result};
pub use state::{Labels, State};
