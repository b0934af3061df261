//! psrsm's proto crate.
