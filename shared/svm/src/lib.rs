//! An exact RBF C-SVC, one-vs-one, that knows nothing of proteins.
//!
//! The same rows, labels and parameters give the same bytes on any number of threads and on
//! every instruction set. Work runs on the current rayon pool.

mod check;
mod classifier;
mod codec;
mod cross_validate;
mod decide;
mod error;
mod estimate;
mod libsvm;
mod params;
mod precision;
mod solver;
pub mod speed;
#[cfg(test)]
mod tests;
mod train;

pub use classifier::{Classifier, Pair, vote};
pub use cross_validate::cross_validate;
pub use error::Error;
pub use estimate::{Estimate, estimate, kernel_work, work_per_second};
pub use libsvm::write_libsvm_rows;
pub use params::Params;
pub use simd::{Isa, Rows};
pub use train::train;

/// Rises whenever the same input would train to other bytes, so stored results can be told apart.
pub const VERSION: u32 = 1;
