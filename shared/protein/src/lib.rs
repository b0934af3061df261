//! Chains, their states, the files that hold them, and the scores of a prediction.

mod accession;
pub mod alignment;
pub mod answers;
mod chain;
mod class;
pub mod corpus;
pub mod dssp;
mod embeddings;
mod error;
mod experiment;
pub mod fasta;
pub mod input;
pub mod placement;
pub mod prediction;
pub mod psipred;
pub mod pssm;
mod rcsb;
mod residues;
pub mod score;
pub mod sheet;
mod state;
pub mod structure;
mod table;
pub mod text;

pub use accession::accession;
pub use chain::{AMINO_ACIDS, Chain, MAX_RESIDUES};
pub use class::{Assignment, Class};
pub use embeddings::Embeddings;
pub use error::{Error, Result};
pub use experiment::{Date, Experiment};
pub use prediction::Prediction;
pub use state::{Labels, State};
