//! An HTTP request's body, within the limits of size and time.

use std::time::Duration;

use axum::body::Body;
use futures_util::StreamExt;

use super::{limits::Limits, refusal::Refusal};

/// A body holds one of the server's slots while it arrives.
const UPLOAD: Duration = Duration::from_secs(60);

pub async fn receive(body: Body, limits: &Limits) -> Result<Vec<u8>, Refusal> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let all = async move {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::Invalid("the body was cut short".into()))?;
            if bytes.len() + chunk.len() > limits.body_bytes {
                discard(Body::from_stream(chunks)).await;
                return Err(limits.body_too_large());
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    (tokio::time::timeout(UPLOAD, all).await).map_err(|_| Refusal::Slow)?
}

/// Most HTTP/1 clients read no answer until they have sent the whole body. Closing on them would
/// show as a broken connection, and not as the refusal.
pub async fn discard(body: Body) {
    let mut chunks = body.into_data_stream();
    let all = async { while let Some(Ok(_)) = chunks.next().await {} };
    let _ = tokio::time::timeout(Duration::from_secs(2), all).await;
}
