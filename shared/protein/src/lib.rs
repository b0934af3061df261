//! Chains, their states, the files that hold them, and the scores of a prediction.

pub mod atomic;
mod chain;
pub mod corpus;
mod error;
pub mod fasta;
pub mod input;
pub mod prediction;
pub mod psipred;
pub mod pssm;
pub mod score;
mod state;
pub mod text;

pub use chain::{AMINO_ACIDS, Chain, MAX_RESIDUES};
pub use error::{Error, Result};
pub use prediction::Prediction;
pub use state::{Labels, State};
