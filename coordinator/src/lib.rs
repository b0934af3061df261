//! psrsm's coordinator crate.
