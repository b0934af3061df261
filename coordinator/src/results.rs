//! Finished work: a file per task, named by the task's key.
//!
//! A key covers all that decides a result. So whatever is found here is right for whoever asks,
//! and the results of another corpus, recipe or seed are simply never asked for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bytes::Bytes;
use ensemble::Digest;
use ensemble::container::{Container, Format, Section, Writer};
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format {
    magic: *b"PSRSMRES",
    version: 1,
    name: "result",
};

#[derive(Clone)]
pub struct Results(PathBuf);

pub struct Stored {
    pub result: Bytes,
    /// Who computed it.
    pub worker: String,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    task: Digest,
    worker: String,
    result: Section,
}

impl Results {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// Returns once the result would survive a power cut.
    pub fn put(&self, task: Digest, worker: &str, result: &[u8]) -> Result<()> {
        let mut writer = Writer::create(&self.path(task), &FORMAT)?;
        let result = writer.add(result)?;
        writer.finish(&Manifest {
            task,
            worker: worker.into(),
            result,
        })?;
        Ok(())
    }

    pub fn get(&self, task: Digest) -> Result<Stored> {
        let path = self.path(task);
        let file = Container::read(&path, &FORMAT)?;
        let manifest: Manifest = file.manifest()?;
        ensure!(
            manifest.task == task,
            "{}: it belongs to another task",
            path.display()
        );
        Ok(Stored {
            result: file.section(manifest.result)?,
            worker: manifest.worker,
        })
    }

    /// A damaged result counts as none, with a warning.
    pub fn find(&self, task: Digest) -> Option<Stored> {
        let found = self.path(task).exists().then(|| self.get(task))?;
        found
            .inspect_err(|error| tracing::warn!("ignoring a damaged result: {error:#}"))
            .ok()
    }

    /// Takes a result out of use, but keeps it for whoever looks into the matter.
    pub fn set_aside(&self, task: Digest) -> Result<()> {
        let path = self.path(task);
        Ok(fs::rename(&path, path.with_extension("disputed"))?)
    }

    fn path(&self, task: Digest) -> PathBuf {
        self.0.join(task.to_string())
    }
}
