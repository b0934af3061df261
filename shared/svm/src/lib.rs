//! psrsm's svm crate.
