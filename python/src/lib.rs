//! `psrsm._native`: the library's calls, for the Python package beside it to wrap.

mod call;
mod embeddings;
mod prediction;
mod predictor;

use std::ffi::OsString;
use std::path::PathBuf;

use psrsm::{Contender, EvaluationOptions, Gate, Recipe, Training, kind};
use pyo3::prelude::*;

use call::call;
use embeddings::Source;
use predictor::Predictor;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct TrainingArguments {
    corpora: Vec<PathBuf>,
    output: PathBuf,
    recipe: PathBuf,
    /// As JSON.
    overrides: String,
    seed: Option<u64>,
    run_dir: Option<PathBuf>,
    embeddings: Option<Source>,
}

#[pyfunction]
fn train(py: Python, given: TrainingArguments, threads: Option<usize>) -> PyResult<()> {
    call(py, threads, move |monitor| {
        let (recipe, seed) = Recipe::load_seeded(&given.recipe)?;
        let overrides = serde_json::from_value(serde_json::from_str(&given.overrides)?)?;
        let training = Training {
            corpora: given.corpora,
            recipe: recipe.with(&overrides)?,
            seed: given.seed.or(seed).unwrap_or(0),
            embeddings: given.embeddings.map(Source::open).transpose()?,
        };
        psrsm::train(&training, given.output, given.run_dir.as_deref(), monitor)
    })
}

#[derive(FromPyObject)]
enum Side {
    Model(Predictor),
    Predictions(Vec<PathBuf>),
    Either(PathBuf),
}

impl Side {
    fn open(self) -> psrsm::Result<Contender> {
        match self {
            Self::Model(predictor) => Ok(Contender::Model(predictor.0)),
            Self::Predictions(paths) => Ok(Contender::Predictions(paths)),
            Self::Either(path) => Contender::open(&path),
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct EvaluationArguments {
    corpora: Vec<PathBuf>,
    contender: Side,
    baseline: Option<Side>,
    embeddings: Option<Source>,
    training: Vec<PathBuf>,
    baseline_training: Vec<PathBuf>,
    homologues: bool,
    report: Option<PathBuf>,
}

/// Returns JSON.
#[pyfunction]
fn evaluate(py: Python, given: EvaluationArguments, threads: Option<usize>) -> PyResult<String> {
    call(py, threads, move |monitor| {
        let report = given
            .report
            .map(|path| Gate::default().allow(&path, &kind::REPORT));
        let (report, corpora) = (report.transpose()?, &given.corpora);
        let (contender, baseline) = (
            given.contender.open()?,
            given.baseline.map(Side::open).transpose()?,
        );
        let options = EvaluationOptions {
            homologues: given.homologues,
            training: given.training,
            baseline_training: given.baseline_training,
            cross_bins: false,
        };
        let embeddings = given.embeddings.map(Source::open).transpose()?;
        let evaluation = psrsm::evaluate(
            &contender,
            baseline.as_ref(),
            corpora,
            embeddings,
            &options,
            monitor,
        )?;
        report.map_or(Ok(()), |file| {
            file.write(contender.report(&evaluation, corpora).as_bytes())
        })?;
        Ok(serde_json::to_string(&evaluation)?)
    })
}

/// The `psrsm` command.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>, itself: Vec<OsString>) -> u8 {
    py.detach(|| psrsm::cli::main(arguments, Some(itself)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Predictor,
        call::{Error, InputWarning},
        evaluate, main,
        prediction::{Predicted, render, write},
        train,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
