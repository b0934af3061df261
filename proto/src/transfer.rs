//! Inputs and results on their way, in chunks.

use bytes::Bytes;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use tokio::sync::oneshot;
use tonic::Status;
use tonic::transport::Channel;

use crate::training::coordinator_client::CoordinatorClient;
use crate::training::{Chunk, Delivery, Header};

const CHUNK_BYTES: usize = 256 << 10;
/// Of one input or result: a bin of 200 million residues.
const MAX_BYTES: u64 = 4 << 30;

pub fn check_size(bytes: u64) -> Result<(), Status> {
    if bytes > MAX_BYTES {
        let (size, limit) = (bytes.div_ceil(1_000_000), MAX_BYTES / 1_000_000);
        return Err(Status::out_of_range(format!(
            "it has {size} MB, and the limit of a transfer is {limit} MB (4 GiB)"
        )));
    }
    Ok(())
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
pub struct Receiver<S> {
    chunks: S,
    /// Of the size that the first chunk stated.
    missing: Option<u64>,
}

impl<S: Stream<Item = Result<Chunk, Status>> + Unpin> Receiver<S> {
    pub fn new(chunks: S) -> Self {
        let missing = None;
        Self { chunks, missing }
    }

    /// None once the whole has arrived.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Status> {
        let wrong_size = || Status::data_loss("a transfer does not have its stated size");
        let Some(chunk) = self.chunks.next().await.transpose()? else {
            return (self.missing == Some(0))
                .then_some(None)
                .ok_or_else(wrong_size);
        };
        check_size(chunk.size)?;
        let missing = self.missing.unwrap_or(chunk.size);
        let missing = missing.checked_sub(chunk.data.len() as u64);
        self.missing = Some(missing.ok_or_else(wrong_size)?);
        Ok(Some(chunk))
    }

    pub async fn gather(mut self) -> Result<Bytes, Status> {
        let mut whole = Vec::new();
        while let Some(chunk) = self.next().await? {
            whole.reserve_exact((chunk.size as usize).saturating_sub(whole.len()));
            whole.extend_from_slice(&chunk.data);
        }
        Ok(whole.into())
    }
}

/// Returns once the coordinator has dealt with the result. Its bytes are sent only when there is
/// room for them: unread, they would hold up the heartbeats on the same connection.
pub async fn deliver(
    mut client: CoordinatorClient<Channel>,
    header: Header,
    result: Bytes,
) -> Result<(), Status> {
    let part = |header, chunk| Delivery {
        header,
        chunk: Some(chunk),
    };
    let (size, data) = (result.len() as u64, Bytes::new());
    let first = part(Some(header), Chunk { size, data });
    let (accept, accepted) = oneshot::channel();
    let rest = accepted.map(move |accepted| {
        let chunks = split(result).take_while(move |_| accepted.is_ok());
        stream::iter(chunks.map(move |chunk| part(None, chunk)))
    });
    let parts = stream::iter([first]).chain(rest.flatten_stream());
    let mut receipts = client.deliver(parts).await?.into_inner();
    let _ = accept.send(());
    let receipt = receipts.message().await?.map(drop);
    receipt.ok_or_else(|| Status::unavailable("there is no receipt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gathered(chunks: impl Iterator<Item = Chunk>) -> Result<Bytes, Status> {
        let receiver = Receiver::new(stream::iter(chunks.map(Ok)));
        receiver.gather().now_or_never().unwrap()
    }

    #[test]
    fn chunks_add_up_to_the_whole_or_to_an_error() {
        for size in [0, 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 1] {
            let whole: Bytes = (0..size).map(|i| (i % 251) as u8).collect();
            let chunks = || split(whole.clone());
            assert_eq!(gathered(chunks()).unwrap(), whole);
            assert!(gathered(chunks().take(chunks().count() - 1)).is_err());
            assert!(gathered(chunks().chain(split("more".into()))).is_err());
        }
    }
}
