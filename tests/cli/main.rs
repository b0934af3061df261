//! Black-box tests of the real binary. One target, so that they link once.

mod class;
mod corpus;
mod corpus_tools;
mod evaluate;
mod export;
#[allow(dead_code)]
mod harness;
mod models;
mod outputs;
mod predict;
mod sequence_only;
mod serving;
mod training;
mod usage;
