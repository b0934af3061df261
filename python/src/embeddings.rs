//! Embeddings from a path, or from any Python mapping.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::ArrayD;
use numpy::PyReadonlyArrayDyn;
use psrsm::Embeddings;
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum Source {
    Path(PathBuf),
    /// Takes an id, and gives an array of float32 or `None`.
    Lookup(Py<PyAny>),
}

impl Source {
    pub fn open(self) -> protein::Result<Arc<dyn Embeddings>> {
        match self {
            Self::Path(path) => corpus::embeddings::open(&path),
            Self::Lookup(function) => Ok(Arc::new(Lookup(function))),
        }
    }
}

#[derive(Debug)]
struct Lookup(Py<PyAny>);

impl Embeddings for Lookup {
    fn name(&self) -> &str {
        "the embeddings"
    }

    fn array(&self, id: &str) -> protein::Result<Option<ArrayD<f32>>> {
        let read = |py: Python| -> PyResult<_> {
            let array: Option<PyReadonlyArrayDyn<f32>> = self.0.bind(py).call1((id,))?.extract()?;
            Ok(array.map(|array| array.as_array().to_owned()))
        };
        Python::attach(read).map_err(protein::Error::new)
    }
}
