//! Results of outside tools, each a file named by the hash of all that went into it.

use std::path::PathBuf;
use std::{env, fs, io};

use base::{Digest, Store};
use protein::{Error, Result};

/// Any number of processes may share one. The default keeps nothing.
#[derive(Debug, Clone, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
}

pub(crate) struct Entry {
    /// That of the cache, if there is one.
    folder: Option<PathBuf>,
    kind: &'static str,
    key: Digest,
}

impl Cache {
    /// In `folder`, or else in the user's cache folder.
    pub fn at(folder: Option<PathBuf>) -> Self {
        let standard = || {
            let xdg = env::var_os("XDG_CACHE_HOME")
                .map(PathBuf::from)
                .filter(|path| path.is_absolute());
            Some(
                xdg.or_else(|| Some(env::home_dir()?.join(".cache")))?
                    .join("psrsm"),
            )
        };
        Self {
            folder: folder.or_else(standard),
        }
    }

    pub fn folder(&self) -> Option<&std::path::Path> {
        self.folder.as_deref()
    }

    /// Fails now, not after the first long search, if nothing can be kept.
    pub(crate) fn check(&self) -> Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .map(drop)
            .map_err(|error| unwritable(error).in_file(folder.display()))
    }

    pub(crate) fn entry(&self, kind: &'static str, inputs: &[&[u8]]) -> Entry {
        let (folder, key) = (
            self.folder.clone(),
            Digest::of_parts(inputs.iter().copied()),
        );
        Entry { folder, kind, key }
    }
}

impl Entry {
    /// A damaged entry counts as none.
    pub fn get(&self) -> Option<Vec<u8>> {
        let stored = self.store("v2")?.find(self.key);
        stored
            .map(|stored| stored.result.into())
            .or_else(|| self.first_layout())
    }

    /// The value and then its checksum. Days of searching may lie in such files.
    fn first_layout(&self) -> Option<Vec<u8>> {
        let path = self.store("v1")?.folder().join(&self.key.to_string()[2..]);
        let bytes = fs::read(path).ok()?;
        let (value, checksum) = bytes.split_last_chunk()?;
        (Digest::of(value).0 == *checksum).then(|| value.into())
    }

    pub fn put(&self, value: &[u8]) -> Result<()> {
        let Some(store) = self.store("v2") else {
            return Ok(());
        };
        fs::create_dir_all(store.folder())
            .and_then(|()| store.put_unsynced(self.key, self.kind, value))
            .map_err(|error| unwritable(error).in_file(store.folder().display()))
    }

    /// One of 256, so that no folder grows huge.
    fn store(&self, layout: &str) -> Option<Store> {
        let folder = self.folder.as_ref()?.join(layout).join(self.kind);
        Some(Store::new(folder.join(&self.key.to_string()[..2])))
    }

    pub fn get_or_put(&self, compute: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        self.get().map_or_else(
            || compute().and_then(|value| self.put(&value).map(|()| value)),
            Ok,
        )
    }
}

pub(crate) fn digest(inputs: &[&[u8]]) -> blake3::Hash {
    Digest::of_parts(inputs.iter().copied()).0.into()
}

fn unwritable(error: io::Error) -> Error {
    Error::new(format!(
        "cannot write the cache ({error}); name another folder with --cache"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_found_by_its_inputs_unless_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(Some(folder.path().into()));
        let entry = cache.entry("kind", &[b"a", b"bc"]);
        entry.put(b"value").unwrap();
        assert_eq!(cache.entry("kind", &[b"a", b"bc"]).get().unwrap(), b"value");
        assert_eq!(cache.entry("kind", &[b"ab", b"c"]).get(), None);
        let name = entry.key.to_string();
        fs::write(entry.store("v2").unwrap().folder().join(&name), [0; 37]).unwrap();
        assert_eq!(entry.get(), None);

        let old = folder.path().join("v1/kind").join(&name[..2]);
        fs::create_dir_all(&old).unwrap();
        fs::write(
            old.join(&name[2..]),
            [&b"old"[..], &Digest::of(b"old").0].concat(),
        )
        .unwrap();
        assert_eq!(entry.get().unwrap(), b"old");
    }
}
