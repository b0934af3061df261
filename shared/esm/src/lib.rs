//! ESM-2 (Lin et al., 2023): from a bare sequence to a vector for each residue.
//!
//! ```text
//! Checkpoint::verified(..)?   the files: in a folder, in the hub's cache, or downloaded
//! checkpoint.weights(..)?     Weights, rounded to 8 or 16 bits
//! weights.embed_all(..)?      an Embedding for each chain, on the current rayon pool
//! ```
//!
//! The same files, precision and sequence give the same bytes on any threads and instruction set,
//! in any batch.

mod attention;
mod cache;
mod centres;
mod checkpoint;
mod cost;
mod embedding;
mod encoder;
mod error;
mod hub;
mod layer;
mod pass;
mod pointwise;
mod precision;
mod rotary;
mod shape;
#[cfg(test)]
mod tests;
mod tokens;
mod weights;
mod windows;

pub use checkpoint::Checkpoint;
pub use cost::Cost;
pub use embedding::Embedding;
pub use error::Error;
pub use hub::{is_model_name, is_revision};
pub use precision::Precision;
pub use shape::Shape;
pub use weights::Weights;

/// Rises whenever the same files, precision and sequence would give other bytes.
pub const VERSION: u32 = 1;
