//! The messages of a run, generated from `psrsm/training.proto`.

use base::Digest;
use tonic::Status;

tonic::include_proto!("psrsm.training");

/// A worker and its coordinator must agree on this exactly: another release may compute other bytes.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (protocol 2)");

/// HTTP/2's default of 64 KiB would cost a round trip for each 3,000 residues.
pub const WINDOW_BYTES: u32 = 4 << 20;

impl From<Digest> for Key {
    fn from(digest: Digest) -> Self {
        Self {
            digest: digest.0.to_vec().into(),
        }
    }
}

/// The digest in a message's key field.
pub fn digest(key: impl Into<Option<Key>>) -> Result<Digest, Status> {
    let bytes = key.into().and_then(|key| key.digest[..].try_into().ok());
    bytes
        .map(Digest)
        .ok_or_else(|| Status::invalid_argument("a key must have 32 bytes"))
}

impl From<report::Kind> for Report {
    fn from(kind: report::Kind) -> Self {
        Self { kind: Some(kind) }
    }
}

impl From<order::Kind> for Order {
    fn from(kind: order::Kind) -> Self {
        Self { kind: Some(kind) }
    }
}
