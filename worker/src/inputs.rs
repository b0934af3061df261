//! Getting a task's inputs from the coordinator.

use std::collections::BTreeMap;
use std::env;

use anyhow::{Context, Result};
use base::{Digest, Store};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use proto::training::coordinator_client::CoordinatorClient;
use proto::training::{Chunk, Key};
use proto::transfer::Receiver;
use tokio::io::AsyncWriteExt;
use tonic::Streaming;
use tonic::transport::Channel;

use crate::cache::Slot;

/// At once, for one task.
const DOWNLOADS: usize = 4;

#[derive(Clone)]
pub struct Input {
    pub slot: Slot,
    /// Such inputs may add up to far more than memory, so they are mapped from files.
    pub is_bulk: bool,
}

#[derive(Clone)]
pub struct Source {
    pub client: CoordinatorClient<Channel>,
    /// The run's results, if they are on this machine.
    pub results: Option<Store>,
}

impl Source {
    pub async fn fill(&self, inputs: BTreeMap<Digest, Input>) -> Result<()> {
        let fill = move |(key, input): (Digest, Input)| async move {
            let filled = input.slot.get_or_try_init(|| async {
                match input.is_bulk {
                    true => self.map(key).await,
                    false => self.fetch(key).await,
                }
            });
            let failure = || format!("cannot get its input {:.8}", key.to_string());
            filled.await.map(drop).with_context(failure)
        };
        let inputs = stream::iter(inputs).map(Ok);
        inputs.try_for_each_concurrent(DOWNLOADS, fill).await
    }

    pub async fn fetch(&self, key: Digest) -> Result<Bytes> {
        Ok(self.download(key).await?.gather().await?)
    }

    /// A download goes to a file without a name, which vanishes with its mapping, however the
    /// worker ends. The mapping needs no open file.
    async fn map(&self, key: Digest) -> Result<Bytes> {
        if let Some(results) = self.results.clone()
            && let Ok(stored) = tokio::task::spawn_blocking(move || results.map(key)).await?
        {
            return Ok(stored.result);
        }
        let failure = || {
            format!(
                "cannot keep it in the temporary folder {} (set the worker's TMPDIR to a folder \
                 with room for the run's results)",
                env::temp_dir().display()
            )
        };
        let mut file = tokio::fs::File::from(tempfile::tempfile().with_context(failure)?);
        let mut download = self.download(key).await?;
        while let Some(chunk) = download.next().await? {
            file.write_all(&chunk.data).await.with_context(failure)?;
        }
        file.flush().await.with_context(failure)?;
        #[allow(unsafe_code, reason = "a file without a name has no other writer")]
        let map = unsafe { memmap2::Mmap::map(&file) };
        Ok(Bytes::from_owner(map.with_context(failure)?))
    }

    async fn download(&self, key: Digest) -> Result<Receiver<Streaming<Chunk>>> {
        let chunks = self.client.clone().fetch(Key::from(key)).await?;
        Ok(Receiver::new(chunks.into_inner()))
    }
}
