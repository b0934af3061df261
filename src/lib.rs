//! Trains, evaluates and runs protein secondary structure predictors.
//!
//! [`train`] writes a model file, and a [`Predictor`] opens one to predict or evaluate;
//! [`Builtin`] gives one that is ready. The results are those of the `psrsm` command, to the byte.
//!
//! ```
//! use psrsm::{EvaluationOptions, Predictor, Recipe, Training};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.psrsm");
//! let training = Training {
//!     corpora: vec!["examples/train.jsonl.gz".into()],
//!     recipe: Recipe { members: 2, ..Recipe::load("paper")? },
//!     seed: 0,
//!     embeddings: None,
//! };
//! psrsm::train(&training, &path, None, &())?;
//! let predictor = Predictor::open(&path)?;
//!
//! let (chains, warnings) = predictor.read(&["examples/1UBI_A.pssm"])?;
//! assert!(warnings.is_empty());
//! let predictions = predictor.predict(&chains, &())?;
//! assert_eq!(predictions[0].letters().len(), 76);
//!
//! let test = predictor.read_labelled(&["examples/test.jsonl.gz"])?;
//! let options = EvaluationOptions { homologues: false, ..Default::default() };
//! let evaluation = predictor.evaluate(&test, &options, &())?;
//! assert!(evaluation.overall.q3 > 50.0);
//! # Ok::<(), psrsm::Error>(())
//! ```
//!
//! # Progress and cancellation
//!
//! Each long call takes a [`Monitor`], and `&()` is one that does nothing.
//!
//! ```
//! use std::sync::atomic::{AtomicBool, Ordering};
//!
//! struct StopHalfway(AtomicBool);
//!
//! impl psrsm::Monitor for StopHalfway {
//!     fn progress(&self, fraction: f64) {
//!         self.0.fetch_or(fraction > 0.5, Ordering::Relaxed);
//!     }
//!
//!     fn cancelled(&self) -> bool {
//!         self.0.load(Ordering::Relaxed)
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.psrsm");
//! let training = psrsm::Training {
//!     corpora: vec!["examples/test.jsonl.gz".into()],
//!     recipe: psrsm::Recipe::load("paper")?,
//!     seed: 0,
//!     embeddings: None,
//! };
//! let monitor = StopHalfway(AtomicBool::new(false));
//! let error = psrsm::train(&training, &path, None, &monitor).unwrap_err();
//! assert!(psrsm::is_cancelled(&error) && !path.exists());
//! # Ok::<(), psrsm::Error>(())
//! ```
//!
//! # Threads and messages
//!
//! Calls block, and compute on the current `rayon` pool. The log is made of `tracing` events: the
//! library prints nothing, and installs no signal handler.
#![warn(missing_docs)]

mod builtin;
/// Here so that the Python package can install the command too.
#[doc(hidden)]
#[path = "../cli/mod.rs"]
pub mod cli;
mod destination;
mod evaluate;
pub mod kind;

use std::path::Path;

pub use anyhow::{Error, Result};
pub use base::Monitor;
use base::cleanup::Temporary;
pub use base::output::{Gate, Output};
pub use builtin::Builtin;
pub use destination::{Destination, tidy};
pub use ensemble::{Overrides, Recipe};
pub use evaluate::{Contender, evaluate};
pub use pipeline::Training;
pub use pipeline::prediction::{Evaluation, EvaluationOptions, Job, Predictor, Sink};
pub use protein::{Chain, Embeddings, Prediction, State};
pub use render::{Format, Picture, Writer};

/// Trains in this process, and writes the model file that `psrsm train` would.
///
/// Finished work is kept in `run_dir`, so that the same call, or the command, resumes after an
/// interruption. Without one, nothing but the model is kept.
pub fn train(
    training: &Training,
    model: impl AsRef<Path>,
    run_dir: Option<&Path>,
    monitor: &dyn Monitor,
) -> Result<()> {
    let output = Gate::new(&training.corpora).allow(model.as_ref(), &kind::MODEL)?;
    let Some(run_dir) = run_dir else {
        return train(
            training,
            output.path(),
            Some(Temporary::folder()?.path()),
            monitor,
        );
    };
    let mut executor = pipeline::InProcess::new(run_dir, monitor)?;
    Ok(pipeline::train(training, &mut executor, || output.create())?.commit()?)
}

/// Writes a copy of a model that predicts the same, but holds no sequence and no chain's labels.
///
/// If its window is wider than one residue, the copy still holds overlapping windows of channels,
/// from which stretches of a chain could be pieced together. A warning is then logged.
pub fn share(model: impl AsRef<Path>, shared: impl AsRef<Path>) -> Result<()> {
    let output = Gate::new([&model]).allow(shared.as_ref(), &kind::MODEL)?;
    let model = ensemble::Model::open(model.as_ref())?;
    model.write_shared(output.create()?)?.commit()?;
    let window = model.outline().recipe.window;
    if window > 1 {
        tracing::warn!(
            "the support vectors are overlapping windows of {window} residues' channels, which a \
             short script can piece together with their labels, and a profile tells much of its sequence; \
             train with a window of 1 if the chains must stay secret"
        );
    }
    Ok(())
}

/// Whether a call ended because its [`Monitor`] asked it to.
pub fn is_cancelled(error: &Error) -> bool {
    matches!(error.downcast_ref(), Some(ensemble::Error::Cancelled))
}
