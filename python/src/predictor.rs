//! An opened model.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::ensure;
use psrsm::{Builtin, Chain};
use pyo3::prelude::*;

use crate::call::{call, error};
use crate::embeddings::Source;
use crate::prediction::Predicted;

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Predictor(pub psrsm::Predictor);

#[derive(FromPyObject)]
enum Proteins {
    Text(String),
    /// Each one's id, description and sequence.
    Records(Vec<(String, String, String)>),
    Paths(Vec<PathBuf>),
}

impl Proteins {
    fn read(self, predictor: &psrsm::Predictor) -> psrsm::Result<(Vec<Chain>, Vec<String>)> {
        match self {
            Self::Text(text) => predictor.read_text(&text),
            Self::Paths(paths) => predictor.read(&paths),
            Self::Records(records) => {
                let (mut chains, mut warnings) = (Vec::new(), Vec::new());
                let mut ids = HashSet::new();
                for (id, description, text) in records {
                    ensure!(
                        ids.insert(id.clone()),
                        "two sequences have the id {id}; give each its own"
                    );
                    let (chain, changes) = protein::input::sequence(&id, &text)?;
                    chains.push(chain.with_description(&description));
                    warnings.extend(changes);
                }
                Ok((chains, warnings))
            }
        }
    }
}

#[pymethods]
impl Predictor {
    #[new]
    fn new(py: Python, model: Option<PathBuf>, class_model: Option<PathBuf>) -> PyResult<Self> {
        call(py, None, move |_| {
            let predictor = match model {
                Some(path) if Builtin::unless_file(&path).is_none() => {
                    psrsm::Predictor::open(path)?
                }
                name => name
                    .and_then(|own| Builtin::unless_file(&own))
                    .unwrap_or_default()
                    .open()?,
            };
            Ok(Self(match class_model {
                Some(path) => predictor.with_class_model(path)?,
                None => predictor,
            }))
        })
    }

    /// As JSON.
    fn describe(&self) -> PyResult<String> {
        serde_json::to_string(&self.0.model.describe()).map_err(error)
    }

    fn predict(
        &self,
        py: Python,
        proteins: Proteins,
        embeddings: Option<Source>,
        threads: Option<usize>,
    ) -> PyResult<Vec<Predicted>> {
        let mut predictor = self.0.clone();
        call(py, threads, move |monitor| {
            if let Some(source) = embeddings {
                predictor = predictor.with_embeddings(source.open()?)?;
            }
            let (chains, warnings) = proteins.read(&predictor)?;
            (warnings.iter()).for_each(|warning| tracing::warn!("{warning}"));
            let predictions = predictor.predict(&chains, monitor)?;
            Ok(chains
                .into_iter()
                .zip(predictions)
                .map(|(chain, own)| Predicted(chain, own))
                .collect())
        })
    }
}
