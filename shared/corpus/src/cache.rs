//! Results of outside tools, each a file named by the hash of all that went into it.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs, io};

use base::atomic::AtomicFile;
use protein::{Error, Result};

/// Raised when an entry's meaning changes.
const LAYOUT: &str = "v1";

/// Any number of processes may share one. The default keeps nothing.
#[derive(Debug, Clone, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
}

pub(crate) struct Entry(Option<PathBuf>);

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

    pub(crate) fn entry(&self, kind: &str, inputs: &[&[u8]]) -> Entry {
        Entry(self.folder.as_ref().map(|folder| {
            let name = digest(inputs).to_hex();
            folder
                .join(LAYOUT)
                .join(kind)
                .join(&name[..2])
                .join(&name[2..])
        }))
    }
}

impl Entry {
    /// A damaged entry counts as none.
    pub fn get(&self) -> Option<Vec<u8>> {
        let mut value = fs::read(self.0.as_ref()?).ok()?;
        let checksum = value.split_off(value.len().checked_sub(blake3::OUT_LEN)?);
        (blake3::hash(&value) == checksum[..]).then_some(value)
    }

    pub fn put(&self, value: &[u8]) -> Result<()> {
        let Some(path) = &self.0 else { return Ok(()) };
        let write = || {
            fs::create_dir_all(path.parent().expect("an entry is in a folder"))?;
            let mut file = AtomicFile::create(path)?;
            file.write_all(value)?;
            file.write_all(blake3::hash(value).as_bytes())?;
            file.commit_unsynced()
        };
        write().map_err(|error| unwritable(error).in_file(path.display()))
    }

    pub fn get_or_put(&self, compute: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        self.get().map_or_else(
            || compute().and_then(|value| self.put(&value).map(|()| value)),
            Ok,
        )
    }
}

pub(crate) fn digest(inputs: &[&[u8]]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for input in inputs {
        hasher
            .update(&(input.len() as u64).to_le_bytes())
            .update(input);
    }
    hasher.finalize()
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
        fs::write(entry.0.as_ref().unwrap(), [0; 37]).unwrap();
        assert_eq!(entry.get(), None);
    }
}
