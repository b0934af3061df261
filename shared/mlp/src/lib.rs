//! Small networks, and two uses of them: to correct another classifier's
//! probabilities, and to narrow wide vectors to the few values that tell their classes.
//!
//! No matrix library is used, because they choose their order of summing, and whether to fuse
//! multiply and add, by the processor. These give the same bits everywhere.

mod adam;
pub mod corrector;
mod muon;
mod network;
pub mod projection;
mod trainer;
mod windows;

pub use muon::MuonSettings;
pub use network::{Network, Rounding, Shape};
