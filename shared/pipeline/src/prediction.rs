//! From a model to predictions, and to its scores on labelled chains.

mod batches;
mod calibration;
mod evaluation;
mod overlap;
mod predictor;
mod text;

pub use calibration::{Calibration, Level};
pub use evaluation::{BinScores, ChainScores, Evaluation};
pub use overlap::{Division, Overlap, Relative};
pub use predictor::{EvaluationOptions, Predictor, with_classes};
