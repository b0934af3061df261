//! A request's body, within the limits of size and time.

use std::time::{Duration, Instant};

use axum::body::Body;
use futures_util::{StreamExt, stream};
use tokio::time::timeout;
use tonic::Status;

use super::{engine::Engine, refusal::Refusal};

/// Of a gRPC message: a flag, and its length in four bytes.
const PREFIX: usize = 5;

/// An HTTP body. It holds one of the server's slots while it arrives.
pub async fn receive(body: Body, engine: &Engine) -> Result<Vec<u8>, Refusal> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let all = async move {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::Invalid("the body was cut short".into()))?;
            if bytes.len() + chunk.len() > engine.flags.body_bytes {
                discard(Body::from_stream(chunks)).await;
                return Err(engine.limits().body_too_large());
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    (timeout(engine.flags.upload, all).await).map_err(|_| Refusal::Slow)?
}

/// A gRPC body that fails if a message takes longer than `upload` to arrive. A stream may rest
/// between its messages.
pub fn timed(body: Body, upload: Duration, is_stream: bool) -> Body {
    let start = Some((body.into_data_stream(), Messages::default(), upload));
    Body::from_stream(stream::unfold(start, move |state| async move {
        let (mut chunks, mut messages, mut left) = state?;
        let (began, rests) = (Instant::now(), is_stream && messages.prefix.is_empty());
        let next = match rests {
            true => Ok(chunks.next().await),
            false => timeout(left, chunks.next()).await,
        };
        let Ok(chunk) = next else {
            return Some((Err(axum::Error::new(Status::from(Refusal::Slow))), None));
        };
        let chunk = chunk?;
        let has_ended = chunk.as_ref().is_ok_and(|bytes| messages.follow(bytes));
        left = match rests || (is_stream && has_ended) {
            true => upload,
            false => left.saturating_sub(began.elapsed()),
        };
        Some((chunk, Some((chunks, messages, left))))
    }))
}

/// Where in a message a gRPC body is.
#[derive(Default)]
struct Messages {
    /// As much of the current one's as has come, and the bytes of it that have not.
    prefix: Vec<u8>,
    missing: usize,
}

impl Messages {
    /// Returns whether a message ends among these bytes.
    fn follow(&mut self, mut bytes: &[u8]) -> bool {
        let mut has_ended = false;
        while let Some((&first, rest)) = bytes.split_first() {
            if self.prefix.len() < PREFIX {
                self.prefix.push(first);
                bytes = rest;
                if let [_, a, b, c, d] = self.prefix[..] {
                    self.missing = u32::from_be_bytes([a, b, c, d]) as usize;
                }
            } else {
                let taken = self.missing.min(bytes.len());
                (self.missing, bytes) = (self.missing - taken, &bytes[taken..]);
            }
            if self.prefix.len() == PREFIX && self.missing == 0 {
                self.prefix.clear();
                has_ended = true;
            }
        }
        has_ended
    }
}

/// Most HTTP/1 clients read no answer until they have sent the whole body. Closing on them would
/// show as a broken connection, and not as the refusal.
pub async fn discard(body: Body) {
    let mut chunks = body.into_data_stream();
    let all = async { while let Some(Ok(_)) = chunks.next().await {} };
    let _ = timeout(Duration::from_secs(2), all).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_stream_may_rest_and_only_between_messages() {
        let (whole, cut) = (
            &[0, 0, 0, 0, 2, 7, 7, 0, 0, 0, 0, 0][..],
            &[0, 0, 0, 0, 2, 7][..],
        );
        for (sent, is_stream, fails) in [
            (whole, true, false),
            (whole, false, true),
            (cut, true, true),
            (&cut[..3], true, true),
        ] {
            let chunks = stream::iter(sent.chunks(4)).chain(stream::pending());
            let body = Body::from_stream(chunks.map(Ok::<_, Status>));
            let body = timed(body, Duration::from_millis(5), is_stream).into_data_stream();
            let all = timeout(Duration::from_millis(300), body.collect::<Vec<_>>()).await;
            let error = all.ok().and_then(|mut all| all.pop()?.err());
            let code = error.map(|error| Status::from_error(error.into()).code());
            assert_eq!(code, fails.then_some(tonic::Code::DeadlineExceeded));
        }
    }
}
