//! Finished work: a file for each result, named by its key.
//!
//! A key covers all that decides a result. So whatever is found here is right for whoever asks,
//! and the results of other inputs are simply never asked for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::atomic::AtomicFile;
use crate::container::{Container, Error, Format, Section, Writer};

const FORMAT: Format = Format {
    magic: *b"PSRSMRES",
    version: 1,
    name: "result",
};

/// Finds bytes by the hash that names them, or a result by its key.
pub type Inputs<'a> = &'a (dyn Fn(Digest) -> io::Result<Bytes> + Sync);

/// Any number of processes may share one.
#[derive(Clone, Debug)]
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
    pub fn put(&self, key: Digest, worker: &str, result: &[u8]) -> io::Result<()> {
        self.write(key, worker, result)?.commit()
    }

    /// For a result that is cheaper to make again than to wait for the disk.
    pub fn put_unsynced(&self, key: Digest, worker: &str, result: &[u8]) -> io::Result<()> {
        self.write(key, worker, result)?.commit_unsynced()
    }

    fn write(&self, task: Digest, worker: &str, result: &[u8]) -> io::Result<AtomicFile> {
        let mut writer = Writer::create(&self.path(task), &FORMAT)?;
        let (result, worker) = (writer.add(result)?, worker.into());
        writer.end(&Manifest {
            task,
            worker,
            result,
        })
    }

    /// Without reading it, so it may be damaged.
    pub fn contains(&self, key: Digest) -> bool {
        self.path(key).exists()
    }

    /// Of all results, in one look at the folder.
    pub fn keys(&self) -> HashSet<Digest> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .collect()
    }

    pub fn get(&self, key: Digest) -> Result<Stored, Error> {
        self.open(key, Container::read)
    }

    /// For a caller that holds more results than fit in memory.
    pub fn map(&self, key: Digest) -> Result<Stored, Error> {
        self.open(key, Container::map)
    }

    fn open(
        &self,
        key: Digest,
        open: fn(&Path, &Format) -> Result<Container, Error>,
    ) -> Result<Stored, Error> {
        let path = self.path(key);
        let file = open(&path, &FORMAT)?;
        let manifest: Manifest = file.manifest()?;
        if manifest.task != key {
            return Err(Error::new(&path, "it belongs to another task"));
        }
        Ok(Stored {
            result: file.section(manifest.result)?,
            worker: manifest.worker,
        })
    }

    /// A damaged result counts as none, with a warning.
    pub fn find(&self, key: Digest) -> Option<Stored> {
        let found = self.contains(key).then(|| self.get(key))?;
        found
            .inspect_err(|error| tracing::warn!("ignoring a damaged result: {error}"))
            .ok()
    }

    /// Of its file, or 0.
    pub fn size(&self, key: Digest) -> u64 {
        self.path(key).metadata().map_or(0, |file| file.len())
    }

    /// If there is one.
    pub fn remove(&self, key: Digest) -> io::Result<()> {
        match self.contains(key) {
            true => fs::remove_file(self.path(key)),
            false => Ok(()),
        }
    }

    /// Takes a result out of use, but keeps it for whoever looks into the matter.
    pub fn set_aside(&self, key: Digest) -> io::Result<()> {
        let path = self.path(key);
        fs::rename(&path, path.with_extension("disputed"))
    }

    fn path(&self, key: Digest) -> PathBuf {
        self.0.join(key.to_string())
    }
}
