//! psrsm's worker crate.
