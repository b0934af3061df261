//! Trains, evaluates and runs protein secondary structure predictors.

pub mod kind;

pub use base::output::{Gate, Output};
pub use pipeline::prediction::{Evaluation, EvaluationOptions, Predictor};
pub use render::Format;
