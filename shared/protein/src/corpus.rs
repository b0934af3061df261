//! The corpus format: JSON Lines, optionally gzipped, a chain per line.

mod pool;
mod reader;
mod record;
mod scores;
mod writer;

pub use pool::Pool;
pub use reader::{Reader, read};
pub(crate) use record::JSON_ARRAY;
pub use writer::{Writer, write, write_record};

#[cfg(test)]
mod tests;
