//! From a model to predictions, and to its scores on labelled chains.

mod batches;
mod calibration;
mod columns;
mod comparison;
mod evaluation;
mod job;
mod options;
mod overlap;
mod predictor;
mod roll;
mod scores;
mod text;

pub use calibration::{Calibration, Level};
pub use columns::Column;
pub use comparison::{Comparison, Pair};
pub use evaluation::{BinScores, Evaluation, Unscored};
pub use job::{Job, Sink};
pub use options::{EvaluationOptions, read_labelled};
pub use overlap::{Division, Overlap, Relative};
pub use predictor::{Predictor, with_classes};
pub use scores::ChainScores;
pub use text::UNKNOWN_OVERLAP;
