//! ESM-2 (Lin et al., 2023): from a bare sequence to a vector for each residue.
//!
//! ```text
//! Checkpoint::find(name)?     the files: in a folder, in the hub's cache, or downloaded
//! checkpoint.load()?          Weights, rounded to 16 bits, and the files' hash
//! weights.embed(..)?          an Embedding, on the current rayon pool
//! ```
//!
//! The same files and sequence give the same bytes on any threads and instruction set.

mod attention;
mod checkpoint;
mod embedding;
mod encoder;
mod error;
mod hub;
mod pointwise;
mod shape;
mod weights;
mod windows;

pub use checkpoint::Checkpoint;
pub use embedding::Embedding;
pub use error::Error;
pub use hub::{is_model_name, is_revision};
pub use shape::Shape;
pub use weights::Weights;

/// Rises whenever the same files and sequence would give other bytes.
pub const VERSION: u32 = 1;
