//! From the files that people have to a corpus, and from a corpus to test figures that can be trusted.
//!
//! Files become parts (`gather`), parts become chains (`pairing`), and chains that still lack a
//! profile get one (`search`). `build` and `queries` are the two users of that path.

pub mod answers;
pub mod build;
mod cache;
pub mod embeddings;
pub mod files;
pub mod filter;
#[cfg(test)]
mod fuzz;
mod gather;
mod identity;
pub mod overlap;
mod pairing;
pub mod queries;
mod report;
mod search;
mod selection;
mod sets;
pub mod split;
pub mod stats;
mod tools;

pub use cache::Cache;
pub use queries::Queries;
pub use report::Report;
pub use search::Shard;
pub use selection::Selection;
pub use tools::{Database, Mmseqs};

/// Told what is being counted, how many are done and how many there are. Any thread may call it.
pub type Progress<'a> = &'a (dyn Fn(&'static str, usize, usize) + Sync);
