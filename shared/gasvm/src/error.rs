//! What can go wrong.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    Input(#[from] protein::Error),
    #[error(transparent)]
    File(#[from] base::container::Error),
    /// Its message names the file.
    #[error(transparent)]
    Write(#[from] std::io::Error),
    #[error(transparent)]
    Svm(#[from] svm::Error),
    #[error(transparent)]
    Kernel(#[from] simd::Error),
}
