//! Finished work: a file per task, named by the task's key.
//!
//! A key covers all that decides a result. So whatever is found here is right for whoever asks,
//! and the results of another corpus, recipe or seed are simply never asked for.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::container::{Container, Error, Format, Section, Writer};

const FORMAT: Format = Format {
    magic: *b"PSRSMRES",
    version: 1,
    name: "result",
};

#[derive(Clone)]
pub struct Store(PathBuf);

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

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// Returns once the result would survive a power cut.
    pub fn put(&self, task: Digest, worker: &str, result: &[u8]) -> io::Result<()> {
        let mut writer = Writer::create(&self.path(task), &FORMAT)?;
        let result = writer.add(result)?;
        writer.finish(&Manifest {
            task,
            worker: worker.into(),
            result,
        })?;
        Ok(())
    }

    pub fn get(&self, task: Digest) -> Result<Stored, Error> {
        let path = self.path(task);
        let file = Container::read(&path, &FORMAT)?;
        let manifest: Manifest = file.manifest()?;
        if manifest.task != task {
            return Err(Error::new(&path, "it belongs to another task"));
        }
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
    pub fn set_aside(&self, task: Digest) -> io::Result<()> {
        let path = self.path(task);
        fs::rename(&path, path.with_extension("disputed"))
    }

    fn path(&self, task: Digest) -> PathBuf {
        self.0.join(task.to_string())
    }
}
