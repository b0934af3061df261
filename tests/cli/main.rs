//! Black-box tests of the real binary. One target, so that they link once.

mod batch;
mod builtin;
mod class;
mod compare;
mod corpus;
mod corpus_tools;
mod embeddings;
mod evaluate;
mod export;
#[allow(dead_code)]
mod harness;
mod models;
mod outputs;
mod predict;
mod released;
mod retraining;
mod sequence_only;
mod sequences;
mod serving;
mod structures;
mod training;
mod usage;
mod verify;
mod weights;
