//! How psrsm's processes talk to each other: messages, credentials and health checks.

mod access;
pub mod health;
pub mod inference;
pub mod training;
pub mod transfer;

pub use access::{Access, Credentials};
