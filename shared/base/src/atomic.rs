//! Files that appear whole or not at all. A path that a user named goes through `output` first.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use rustix::fs::{XattrFlags, fsetxattr, getxattr};

use crate::cleanup::Temporary;

const BUFFER_BYTES: usize = 64 << 10;
/// The extended attribute that holds a file's [`stamp`] as it was when psrsm wrote it.
const WRITTEN: &str = "user.psrsm.written";

/// Replaces `path` with `bytes`.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes)?;
    file.commit()
}

/// The same for every name and link of a file.
pub(crate) type FileId = (u64, u64);

pub(crate) fn file_id(file: &Metadata) -> FileId {
    (file.dev(), file.ino())
}

/// An edit in place keeps a file's attributes, but changes this.
fn stamp(file: &Metadata) -> Vec<u8> {
    format!("{} {}.{}", file.len(), file.mtime(), file.mtime_nsec()).into()
}

/// Whether psrsm is known to have written the file as it now is.
pub fn is_as_written(path: &Path) -> bool {
    let mut value = [0; 64];
    let both = (getxattr(path, WRITTEN, &mut value[..]).ok()).zip(path.metadata().ok());
    both.is_some_and(|(length, file)| value[..length] == stamp(&file))
}

/// The stream, if this is where stdout or stderr goes: a rename would lose what it holds already.
pub(crate) fn standard_stream(file: &Metadata) -> Option<File> {
    let streams = [
        io::stdout().as_fd().try_clone_to_owned(),
        io::stderr().as_fd().try_clone_to_owned(),
    ];
    let mut streams = streams.into_iter().flatten().map(File::from);
    streams.find(|stream| {
        stream
            .metadata()
            .is_ok_and(|own| file_id(&own) == file_id(file))
    })
}

/// A buffered file, written under a temporary name beside its path.
///
/// Dropping it before [`commit`](Self::commit) leaves what was at the path untouched. Every error
/// names the path.
pub struct AtomicFile {
    path: PathBuf,
    file: BufWriter<File>,
    /// Absent for a device or pipe, such as `/dev/stdout`, which a rename would replace.
    temporary: Option<Temporary>,
    /// Compresses into memory, from where each write moves its bytes to the file.
    gzip: Option<GzEncoder<Vec<u8>>>,
}

impl AtomicFile {
    /// Gives the file ordinary permissions, or those of the file that it replaces.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).map(|metadata| metadata.permissions().mode() & 0o777);
        let created = Self::with_mode(path, *existing.as_ref().unwrap_or(&0o666));
        let created = created.map_err(|error| named(path, error))?;
        if let (Ok(mode), Some(_)) = (existing, &created.temporary) {
            // The umask has cleared bits that the old file had. Some file systems have no modes.
            let _ = created
                .file
                .get_ref()
                .set_permissions(Permissions::from_mode(mode));
        }
        Ok(created)
    }

    /// For a secret: only its owner can ever read it.
    pub fn create_private(path: &Path) -> io::Result<Self> {
        Self::with_mode(path, 0o600).map_err(|error| named(path, error))
    }

    fn with_mode(path: &Path, mode: u32) -> io::Result<Self> {
        let direct = match fs::metadata(path) {
            Ok(existing) if existing.is_file() => standard_stream(&existing),
            Ok(_) => Some(File::create(path)?),
            Err(_) => None,
        };
        if let Some(file) = direct {
            return Ok(Self::new(path.into(), file, BUFFER_BYTES, None));
        }
        let path = if path.is_symlink() {
            path.canonicalize()?
        } else {
            path.to_owned()
        };
        // Asked first because tempfile's error would name the temporary file.
        fs::metadata(folder_of(&path))?;
        let (file, temporary) = Temporary::file_in(folder_of(&path), mode)?;
        Ok(Self::new(path, file, BUFFER_BYTES, Some(temporary)))
    }

    /// Unbuffered, so that a reader sees each result as it comes.
    pub(crate) fn stdout() -> io::Result<Self> {
        let stream = io::stdout().as_fd().try_clone_to_owned()?;
        Ok(Self::new("to stdout".into(), stream.into(), 0, None))
    }

    fn new(path: PathBuf, file: File, buffer: usize, temporary: Option<Temporary>) -> Self {
        Self {
            path,
            file: BufWriter::with_capacity(buffer, file),
            temporary,
            gzip: None,
        }
    }

    /// Where it lies until it is committed, unless it is a device or a pipe.
    pub fn temporary(&self) -> Option<&Path> {
        self.temporary.as_ref().map(Temporary::path)
    }

    pub(crate) fn gzipped(self) -> Self {
        let gzip = Some(GzEncoder::new(Vec::new(), Compression::default()));
        Self { gzip, ..self }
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
            gzip,
        } = self;
        let rename = || {
            if let Some(gzip) = gzip {
                file.write_all(&gzip.finish()?)?;
            }
            file.flush()?;
            let Some(temporary) = temporary else {
                return Ok(());
            };
            // Where the file system keeps no attributes, the file only counts as a user's.
            let stamp = stamp(&file.get_ref().metadata()?);
            let _ = fsetxattr(file.get_ref(), WRITTEN, &stamp, XattrFlags::empty());
            if sync {
                file.get_ref().sync_all()?;
            }
            fs::rename(temporary.path(), &path)?;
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
        let written = match &mut self.gzip {
            None => self.file.write(bytes),
            Some(gzip) => {
                let taken = gzip.write(bytes);
                (self.file.write_all(&std::mem::take(gzip.get_mut()))).and(taken)
            }
        };
        written.map_err(|error| named(&self.path, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| named(&self.path, error))
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

pub(crate) fn named(path: &Path, error: io::Error) -> io::Error {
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
    fn a_replaced_file_keeps_its_permissions() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o666)).unwrap();
        write(file.path(), b"new").unwrap();
        assert_eq!(
            fs::metadata(&file).unwrap().permissions().mode() & 0o777,
            0o666
        );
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
