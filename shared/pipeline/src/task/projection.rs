//! The tasks that read embeddings: fitting the projection, and applying it.

use anyhow::{Context, Result, ensure};
use base::{Digest, Inputs, Monitor};
use bytes::Bytes;
use ensemble::{Channels, Origin, Projection, ProjectionSettings, Target};
use esm::Embedding;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Rises whenever the same embeddings and settings would give another projection.
const VERSION: u32 = 1;

/// Chains whose embeddings are stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Embedded {
    pub channels: Channels,
    pub vectors: Origin,
    pub residues: usize,
    /// Of the chains and labels alone: how they were batched must not change a key.
    pub content: Digest,
    /// The chains, as a JSON array of [`Located`], and the results that it names.
    pub list: Digest,
    pub batches: Vec<Digest>,
}

#[derive(Serialize, Deserialize)]
pub struct Located {
    pub length: usize,
    pub labels: Vec<u8>,
    pub batch: Digest,
    pub offset: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectionTask {
    pub chains: Embedded,
    /// Those whose labels the chains have.
    pub targets: Vec<Target>,
    pub seed: u64,
    /// Which of the projection's networks it fits.
    pub network: usize,
}

/// Its result is the chains' channels, end to end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChannelsTask {
    pub chains: Embedded,
    /// The key of each of the projection's networks.
    pub networks: Vec<Digest>,
}

impl Embedded {
    fn settings(&self) -> Result<ProjectionSettings> {
        (self.channels.projection()).context("these channels have no projection")
    }

    pub fn projection(&self, bytes: &[u8]) -> Result<Projection> {
        Ok(Projection::from_bytes(
            &self.settings()?,
            &self.vectors,
            bytes,
        )?)
    }

    /// Each chain's embedding and labels.
    fn read(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Vec<(Embedding, Vec<u8>)>> {
        let list: Vec<Located> = serde_json::from_slice(&inputs(self.list)?)?;
        let batches = self.batches.iter().map(|&key| {
            ensure!(!monitor.cancelled(), ensemble::Error::Cancelled);
            Ok((key, inputs(key)?))
        });
        let batches: std::collections::HashMap<Digest, Bytes> = batches.collect::<Result<_>>()?;
        let read = |chain: Located| {
            let batch = batches.get(&chain.batch).context("a batch is missing")?;
            let (width, within) = (self.vectors.width(), |at: usize| at.min(batch.len()));
            let end = chain.offset + Embedding::size(chain.length, width);
            let bytes = batch.slice(within(chain.offset)..within(end));
            Ok((
                Embedding::from_bytes(bytes, chain.length, width)?,
                chain.labels,
            ))
        };
        list.into_iter().map(read).collect()
    }
}

impl ProjectionTask {
    pub fn key(&self) -> Digest {
        let (chains, targets, seed) = (&self.chains, &self.targets, self.seed);
        let (name, content) = ("projection", chains.content);
        let first = match chains.channels.esm().zip(chains.vectors.encoder()) {
            Some((settings, vectors)) => Digest::of_value(&(
                name,
                VERSION,
                settings,
                vectors.input(),
                content,
                targets,
                seed,
            )),
            None => Digest::of_value(&(name, VERSION, &chains.channels, content, targets, seed)),
        };
        match self.network {
            0 => first,
            number => Digest::of_value(&(first, number)),
        }
    }

    pub fn run(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Vec<u8>> {
        let chains = self.chains.read(inputs, monitor)?;
        Ok(Projection::fit(
            &self.chains.settings()?,
            &self.chains.vectors,
            &self.targets,
            chains,
            (self.seed, self.network),
            monitor,
        )?)
    }
}

impl ChannelsTask {
    pub fn key(&self) -> Digest {
        let joined = Vec::from_iter(self.networks.iter().map(Digest::to_string)).join(" ");
        Digest::of_value(&("channels", joined, self.chains.content))
    }

    pub fn run(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Vec<u8>> {
        let networks = self.networks.iter().map(|&key| inputs(key));
        let projection = self
            .chains
            .projection(&networks.collect::<Result<Vec<_>, _>>()?.concat())?;
        let chains = self.chains.read(inputs, monitor)?;
        let channels = chains
            .par_iter()
            .map(|(embedding, _)| match monitor.cancelled() {
                true => Err(ensemble::Error::Cancelled),
                false => projection.channels(embedding),
            });
        Ok(channels.collect::<Result<Vec<_>, _>>()?.concat())
    }

    pub fn check(&self, result: &[u8]) -> Result<()> {
        let size = self.chains.residues * self.chains.channels.count();
        ensure!(
            result.len() == size && result.is_ascii(),
            "they are not {size} values of 7 bits"
        );
        Ok(())
    }
}
