//! A trained model and its file.

mod assemble;
mod compare;
mod description;
mod manifest;
mod members;
mod opened;
mod share;

pub use assemble::Assembly;
pub use description::{Description, MemberSummary};
pub use manifest::Versions;
pub use opened::Model;
