//! What can go wrong between a recipe and a prediction.

use std::{fmt::Display, io, path::Path};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `origin` is a file and line, or the flags.
    #[error("{origin}: {cause}")]
    Recipe { origin: String, cause: String },
    #[error(transparent)]
    Chain(#[from] protein::Error),
    #[error("cannot train on this corpus: {0}")]
    Corpus(String),
    #[error("bad table: {0}")]
    Table(String),
    #[error("bad task: {0}")]
    Task(String),
    #[error(transparent)]
    Model(#[from] base::container::Error),
    /// Its message names the file.
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Svm(svm::Error),
    #[error(transparent)]
    Esm(esm::Error),
}

impl Error {
    pub(crate) fn model(path: &Path, cause: impl Display) -> Self {
        base::container::Error::new(path, cause).into()
    }
}

impl From<svm::Error> for Error {
    fn from(error: svm::Error) -> Self {
        match error {
            svm::Error::Cancelled => Self::Cancelled,
            other => Self::Svm(other),
        }
    }
}

impl From<esm::Error> for Error {
    fn from(error: esm::Error) -> Self {
        match error {
            esm::Error::Cancelled => Self::Cancelled,
            other => Self::Esm(other),
        }
    }
}

impl From<simd::Error> for Error {
    fn from(error: simd::Error) -> Self {
        Self::Svm(error.into())
    }
}
