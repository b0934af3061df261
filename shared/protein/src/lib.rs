//! Chains, their states, the files that hold them, and the scores of a prediction.

mod accession;
pub mod alignment;
mod chain;
mod class;
pub mod corpus;
pub mod dssp;
mod embeddings;
mod error;
pub mod fasta;
pub mod input;
pub mod placement;
pub mod prediction;
pub mod psipred;
pub mod pssm;
mod rcsb;
mod residues;
pub mod score;
mod state;
pub mod structure;
pub mod text;

pub use accession::accession;
pub use chain::{AMINO_ACIDS, Chain, MAX_RESIDUES};
pub use class::{Assignment, Class};
pub use embeddings::Embeddings;
pub use error::{Error, Result};
pub use prediction::Prediction;
pub use state::{Labels, State};
