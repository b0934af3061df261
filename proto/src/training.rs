//! The messages of a run, generated from `psrsm/training.proto`.

use base::Digest;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tonic::Status;

tonic::include_proto!("psrsm.training");

/// A worker and its coordinator must agree on this exactly: another release may compute other bytes.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (protocol 1)");

/// HTTP/2's default of 64 KiB would cost a round trip for each 3,000 residues.
pub const WINDOW_BYTES: u32 = 4 << 20;

const CHUNK_BYTES: usize = 256 << 10;
/// Of one input or result: a bin of 200 million residues.
const MAX_BYTES: u64 = 4 << 30;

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

/// At least one chunk, without copying.
pub fn split(whole: Bytes) -> impl Iterator<Item = Chunk> {
    (0..whole.len().max(1))
        .step_by(CHUNK_BYTES)
        .map(move |start| Chunk {
            size: whole.len() as u64,
            data: whole.slice(start..whole.len().min(start + CHUNK_BYTES)),
        })
}

/// The inverse of [`split`].
pub async fn gather(chunks: impl Stream<Item = Result<Chunk, Status>>) -> Result<Bytes, Status> {
    let mut chunks = std::pin::pin!(chunks);
    let (mut whole, mut size) = (Vec::new(), None);
    while let Some(chunk) = chunks.next().await.transpose()? {
        let size = *size.get_or_insert(chunk.size);
        if size > MAX_BYTES || (whole.len() + chunk.data.len()) as u64 > size {
            return Err(Status::out_of_range(
                "a transfer exceeds its stated size or 4 GiB",
            ));
        }
        whole.reserve_exact(size as usize - whole.len());
        whole.extend_from_slice(&chunk.data);
    }
    if size != Some(whole.len() as u64) {
        return Err(Status::data_loss("a transfer was cut short"));
    }
    Ok(whole.into())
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

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, stream};

    use super::*;

    fn gathered(chunks: impl Iterator<Item = Chunk>) -> Result<Bytes, Status> {
        gather(stream::iter(chunks.map(Ok))).now_or_never().unwrap()
    }

    #[test]
    fn chunks_add_up_to_the_whole_or_to_an_error() {
        for size in [0, 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 1] {
            let whole: Bytes = (0..size).map(|i| (i % 251) as u8).collect();
            assert_eq!(gathered(split(whole.clone())).unwrap(), whole);
            let count = split(whole.clone()).count();
            assert!(gathered(split(whole).take(count - 1)).is_err());
        }
    }
}
