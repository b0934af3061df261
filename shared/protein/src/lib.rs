//! psrsm's protein crate.
