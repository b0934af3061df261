//! From a model to predictions, and to its scores on labelled chains.

mod batches;
mod calibration;
mod columns;
mod evaluation;
mod job;
mod overlap;
mod predictor;
mod roll;
mod text;

pub use calibration::{Calibration, Level};
pub use columns::Column;
pub use evaluation::{BinScores, ChainScores, Evaluation};
pub use job::{Job, Sink};
pub use overlap::{Division, Overlap, Relative};
pub use predictor::{EvaluationOptions, Predictor, with_classes};
pub use text::UNKNOWN_OVERLAP;
