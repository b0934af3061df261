/// Why a classifier could not be trained, read or used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Kernel(#[from] simd::Error),
    #[error(
        "the solver did not converge: its gap is still {gap:.3e}, above the \
         tolerance of {tolerance:e}; lower C or raise the tolerance"
    )]
    NotConverged { gap: f64, tolerance: f64 },
    #[error("training was cancelled")]
    Cancelled,
    #[error("damaged classifier: {0}")]
    Damaged(String),
}

/// Returns the named variant of [`Error`] unless the condition holds.
macro_rules! require {
    ($holds:expr, $variant:ident, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::$variant(format!($($message)+)));
        }
    };
}
pub(crate) use require;
