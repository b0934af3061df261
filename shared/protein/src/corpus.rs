//! The corpus format: JSON Lines, optionally gzipped, a chain per line.

mod reader;
mod record;
mod writer;

pub use reader::{Reader, read};
pub(crate) use record::JSON_ARRAY;
pub use writer::{Writer, write, write_record};

#[cfg(test)]
mod tests;
