//! How well predictions match labels. Residues with no label count for nothing.

mod bootstrap;
mod share;
mod sov;
mod summary;
mod tally;

pub use bootstrap::{Difference, Intervals, bootstrap};
pub use summary::{StateScores, Summary};
pub use tally::Tally;

#[cfg(test)]
mod tests;
