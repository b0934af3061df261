//! What is slow to compute from a checkpoint, kept between runs: its hash and its 8-bit weights.
//!
//! Every entry has a checksum and says what it was made from. One that is damaged, stale or
//! missing is made again, and a folder that cannot be written costs only that time.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{env, io};

use base::container::{Container, Format, Section, Writer};
use bytes::Bytes;

const FORMAT: Format = Format {
    magic: *b"PSRSMESM",
    version: 1,
    name: "cache entry",
};

pub(crate) struct Cache(pub PathBuf);

impl Cache {
    pub fn from_env() -> Option<Self> {
        let variable = |name| {
            env::var_os(name)
                .filter(|v| !v.is_empty())
                .map(PathBuf::from)
        };
        let shared = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        (variable("PSRSM_CACHE").or_else(|| Some(shared?.join("psrsm")))).map(Self)
    }

    /// The entry's content, mapped, if it is whole and was made from `source`.
    pub fn get(&self, name: &str, source: &str) -> Option<Bytes> {
        let entry = Container::map(&self.0.join(name), &FORMAT).ok()?;
        let (made_from, content): (String, Section) = entry.manifest().ok()?;
        entry.section(content).ok().filter(|_| made_from == source)
    }

    pub fn put(&self, name: &str, source: &str, content: &[u8]) {
        let write = || -> io::Result<_> {
            fs::create_dir_all(&self.0)?;
            let mut entry = Writer::create(&self.0.join(name), &FORMAT)?;
            let content = entry.add(content)?;
            entry.finish(&(source, content))
        };
        if let Err(error) = write() {
            let folder = self.0.display();
            tracing::info!("cannot cache in {folder}: {error}; PSRSM_CACHE names another folder");
        }
    }
}

/// Changes whenever the file is written or replaced: no program can set the time of last change.
pub(crate) fn stamp(file: &Metadata) -> String {
    let times = [
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec(),
    ];
    format!("{} {} {times:?}", file.ino(), file.len())
}
