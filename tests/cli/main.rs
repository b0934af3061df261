//! Black-box tests of the real binary. One target, so that they link once.

#[allow(dead_code)]
mod harness;
mod usage;
