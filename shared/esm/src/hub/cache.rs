//! One model's files in the cache that Python's `huggingface_hub` shares.
//!
//! `snapshots/COMMIT/FILE` links to `blobs/CHECKSUM`, so a file can be verified without the hub.
//! Release 0.1.0 stored plain files in place of links; they become links once they are verified.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use hf_hub::{CacheRepo, Repo};

use super::checksum::Checksum;
use super::client::Remote;
use super::environment;
use super::format::is_well_formed;
use crate::checkpoint::{CONFIG, TENSORS};

pub struct Cache<'a> {
    name: &'a str,
    root: PathBuf,
    repository: CacheRepo,
}

impl<'a> Cache<'a> {
    pub fn new(name: &'a str) -> Self {
        let root = environment::cache();
        Self {
            name,
            repository: hf_hub::Cache::new(root.clone()).model(name.into()),
            root,
        }
    }

    pub fn folder(&self, commit: &str) -> PathBuf {
        self.repository.pointer_path(commit)
    }

    /// What the main branch was when the hub was last asked, if its weights are here.
    pub fn main(&self) -> Option<String> {
        let tensors = self.repository.get(TENSORS)?;
        Some(tensors.parent()?.file_name()?.to_str()?.into())
    }

    /// Those whose weights are here, the main branch's first.
    pub fn commits(&self) -> Vec<String> {
        let folders = fs::read_dir(self.folder("")).into_iter().flatten();
        let mut commits: Vec<String> = (folders.flatten())
            .filter(|folder| folder.path().join(TENSORS).exists())
            .filter_map(|folder| folder.file_name().into_string().ok())
            .collect();
        let main = self.main();
        commits.sort_by_key(|commit| (Some(commit) != main.as_ref(), commit.clone()));
        commits
    }

    pub fn has_damaged_config(&self, commit: &str) -> bool {
        let path = self.folder(commit).join(CONFIG);
        Checksum::from_link(&path).is_some_and(|checksum| !checksum.matches(&path))
    }

    /// Makes sure that a commit's files are here and whole. `None` asks the hub for its newest.
    pub fn fetch(&self, commit: Option<&str>) -> io::Result<String> {
        let Some(commit) = commit else {
            let remote = Remote::find(self.name, "main", CONFIG);
            let commit = remote.map_err(|cause| self.absent(cause))?.commit;
            let commit = commit.ok_or_else(|| io::Error::other("the answer names no commit"))?;
            self.fetch(Some(&commit))?;
            self.repository.create_ref(&commit)?;
            return Ok(commit);
        };
        for file in [CONFIG, TENSORS] {
            self.fetch_file(commit, file)?;
        }
        Ok(commit.into())
    }

    fn fetch_file(&self, commit: &str, file: &str) -> io::Result<()> {
        let path = self.folder(commit).join(file);
        let (shown, linked) = (path.display(), Checksum::from_link(&path));
        if linked.as_ref().is_some_and(|sum| sum.matches(&path)) {
            return Ok(());
        }
        let remote = match Remote::find(self.name, commit, file) {
            Ok(remote) => remote,
            Err(cause) if !path.exists() => return Err(self.absent(cause)),
            Err(cause) if linked.is_none() && is_well_formed(file, &path) => {
                tracing::warn!("using {shown} without verifying it: {cause}");
                return Ok(());
            }
            Err(cause) => return Err(io::Error::other(format!("{shown} is damaged, and {cause}"))),
        };
        if remote.commit.as_ref().is_some_and(|other| other != commit) {
            let cause = format!("asked for commit {commit}, it answers with another");
            return Err(io::Error::other(cause));
        }
        let is_whole = |path: &Path| match &remote.checksum {
            Some(checksum) => checksum.matches(path),
            None => is_well_formed(file, path),
        };
        let blob = remote.checksum.as_ref().map(Checksum::as_str);
        if blob.is_none() {
            tracing::warn!("the hub gives no checksum for {file}, so only its format is checked");
        }
        if linked.is_none() && is_whole(&path) {
            // This only saves asking again, and the cache may be read-only.
            let _ = blob.map(|blob| self.move_to_blob(&path, blob));
            return Ok(());
        }
        if path.exists() {
            tracing::warn!("{shown} is damaged; replacing it");
        }
        let store = || {
            let _lock = self.lock(blob.unwrap_or(file))?;
            let target = blob.map_or_else(|| path.clone(), |b| self.repository.blob_path(b));
            create_parent(&path)?;
            if !is_whole(&target) {
                self.download(file, &remote, &target, is_whole)?;
            }
            blob.map_or(Ok(()), |blob| self.link(&path, blob))
        };
        // An error of the system's names no file.
        store().map_err(|error: io::Error| match error.raw_os_error() {
            Some(_) => io::Error::other(format!("cannot write {shown}: {error}")),
            None => error,
        })
    }

    /// `target` appears only when whole. An interrupted download is kept, to be resumed.
    fn download(
        &self,
        file: &str,
        remote: &Remote,
        target: &Path,
        is_whole: impl Fn(&Path) -> bool,
    ) -> io::Result<()> {
        let megabytes = |bytes| format!(" ({:.1} MB)", bytes as f64 / 1e6);
        let size = remote.size.filter(|_| file == TENSORS).map(megabytes);
        let (name, root, size) = (self.name, self.root.display(), size.unwrap_or_default());
        let partial = target.with_added_extension("incomplete");
        // The damage may lie in an earlier run's part, or be a passing fault.
        for _ in 0..2 {
            tracing::info!("downloading {file} of {name}{size} to {root}");
            let output = open(&partial)?;
            remote.download(&output)?;
            output.sync_all()?;
            if is_whole(&partial) {
                return fs::rename(partial, target);
            }
            fs::remove_file(&partial)?;
        }
        let cause = format!("{file} arrived damaged twice (wrong checksum), and was not kept");
        Err(io::Error::other(cause))
    }

    /// Of several processes that want a file, Python's among them, one fetches it.
    fn lock(&self, blob: &str) -> io::Result<File> {
        let folder = Repo::model(self.name.into()).folder_name();
        let lock = open(&self.root.join(format!(".locks/{folder}/{blob}.lock")))?;
        // On a file system without locks, rivals write the same bytes to the same places.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            tracing::info!("waiting for another process to download {}", self.name);
            lock.lock()?;
        }
        Ok(lock)
    }

    fn move_to_blob(&self, path: &Path, blob: &str) -> io::Result<()> {
        let (_lock, target) = (self.lock(blob)?, self.repository.blob_path(blob));
        create_parent(&target)?;
        fs::hard_link(path, target)?;
        self.link(path, blob)
    }

    /// A reader never finds `path` missing. Without symbolic links, the file itself goes there.
    fn link(&self, path: &Path, blob: &str) -> io::Result<()> {
        let new = path.with_added_extension("link");
        let _ = fs::remove_file(&new);
        match symlink(Path::new("../../blobs").join(blob), &new) {
            Ok(()) => fs::rename(new, path),
            Err(_) => fs::rename(self.repository.blob_path(blob), path),
        }
    }

    fn absent(&self, cause: io::Error) -> io::Error {
        io::Error::other(format!("it is not in {}, and {cause}", self.root.display()))
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn open(path: &Path) -> io::Result<File> {
    create_parent(path)?;
    (File::options().write(true).create(true).truncate(false)).open(path)
}
