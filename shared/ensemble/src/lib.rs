//! psrsm's ensemble crate.
