//! Files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Replaces `path` with `bytes`.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes)?;
    file.commit()
}

/// A buffered file, written under a temporary name beside its path.
///
/// Dropping it before [`commit`](Self::commit) leaves what was at the path untouched. Every error
/// names the path.
pub struct AtomicFile {
    path: PathBuf,
    file: BufWriter<File>,
    /// Absent for a device or pipe, such as `/dev/stdout`, which a rename would replace.
    temporary: Option<TempPath>,
}

impl AtomicFile {
    /// Gives the file ordinary permissions, or those of the file that it replaces.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).map(|metadata| metadata.permissions().mode() & 0o777);
        Self::with_mode(path, existing.unwrap_or(0o666)).map_err(|error| named(path, error))
    }

    /// For a secret: only its owner can ever read it.
    pub fn create_private(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o600).map_err(|error| named(path, error))
    }

    fn with_mode(path: &Path, mode: u32) -> io::Result<Self> {
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            let file = BufWriter::new(File::create(path)?);
            return Ok(Self {
                path: path.to_owned(),
                file,
                temporary: None,
            });
        }
        let path = if path.is_symlink() {
            path.canonicalize()?
        } else {
            path.to_owned()
        };
        // Asked first because tempfile's error would name the temporary file.
        fs::metadata(folder_of(&path))?;
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".psrsm-")
            .suffix(".tmp")
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder_of(&path))?
            .into_parts();
        Ok(Self {
            path,
            file: BufWriter::with_capacity(64 << 10, file),
            temporary: Some(temporary),
        })
    }

    /// Syncs the file and gives it its name, so that it survives a power cut.
    pub fn commit(self) -> io::Result<()> {
        self.finish(true)
    }

    /// Gives the file its name without waiting for the disk: for thousands of files that are cheap
    /// to make again.
    pub fn commit_unsynced(self) -> io::Result<()> {
        self.finish(false)
    }

    fn finish(self, sync: bool) -> io::Result<()> {
        let Self {
            path,
            mut file,
            temporary,
        } = self;
        let rename = || {
            file.flush()?;
            let Some(temporary) = temporary else {
                return Ok(());
            };
            if sync {
                file.get_ref().sync_all()?;
            }
            temporary.persist(&path)?;
            if sync {
                // Some network file systems cannot sync a folder; the file itself is safe.
                let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
            }
            Ok(())
        };
        rename().map_err(|error| named(&path, error))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file
            .write(bytes)
            .map_err(|error| named(&self.path, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| named(&self.path, error))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn named(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(
        error.kind(),
        format!("cannot write {}: {error}", path.display()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_file_leaves_the_old_one_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        write(&path, b"old").unwrap();
        AtomicFile::create(&path)
            .unwrap()
            .write_all(b"new")
            .unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn permissions_are_ordinary_unless_private() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let mode = |name| fs::metadata(path(name)).unwrap().permissions().mode() & 0o777;
        fs::write(path("plain"), b"").unwrap();
        write(&path("atomic"), b"").unwrap();
        AtomicFile::create_private(&path("secret"))
            .unwrap()
            .commit()
            .unwrap();
        assert_eq!((mode("atomic"), mode("secret")), (mode("plain"), 0o600));
    }

    #[test]
    fn a_link_is_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let (target, link) = (folder.path().join("target"), folder.path().join("link"));
        write(&target, b"old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        write(&link, b"new").unwrap();
        assert_eq!(fs::read(&target).unwrap(), b"new");
    }
}
