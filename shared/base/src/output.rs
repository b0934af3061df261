//! The one gate before every write to a path that a user named.
//!
//! Code that writes such a file takes an [`Output`], and only a [`Gate`] makes one.

mod folder;
mod gate;
mod kind;

pub use folder::Folder;
pub use gate::{Gate, Output};
pub use kind::{Kind, extension};
