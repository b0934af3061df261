//! The run directory: what is in it, and who may use it.

mod lists;

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use base::Store;

pub use lists::Pruned;

/// A killed holder takes a moment to let go, and `status` holds the lock for an instant.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct RunDir(PathBuf);

/// Held until dropped, or until the process dies, however it dies.
pub struct Lock(#[expect(dead_code, reason = "closing it unlocks")] File);

impl RunDir {
    /// It need not exist.
    pub fn at(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub fn existing(path: &Path) -> Result<Self> {
        let dir = Self::at(path);
        match fs::metadata(dir.lock_file()) {
            Ok(_) => Ok(dir),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                bail!("{} is not a run directory", path.display())
            }
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn access(&self) -> PathBuf {
        self.0.join("access.json")
    }

    pub fn plan(&self) -> PathBuf {
        self.0.join("plan")
    }

    pub fn status(&self) -> PathBuf {
        self.0.join("status.json")
    }

    pub fn timings(&self) -> PathBuf {
        self.0.join("timings.json")
    }

    pub fn results(&self) -> Store {
        Store::new(self.0.join("results"))
    }

    /// The lists of which sequences were embedded together.
    pub(crate) fn batches(&self) -> Store {
        Store::new(self.0.join("results/batches"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn lock_file(&self) -> PathBuf {
        self.0.join("lock")
    }

    /// Creates the directory if need be, for its owner alone, and keeps every other process out.
    pub fn own(&self) -> Result<Lock> {
        let mut files = [self.access(), self.plan(), self.status(), self.timings()].into_iter();
        if let Some(file) = files.find(|file| file.exists() && !self.lock_file().exists()) {
            let (dir, file) = (self.0.display(), file.display());
            bail!(
                "{dir} is not a run directory, and a run would overwrite {file}: choose another --run-dir"
            );
        }
        let create = |path: &Path, mode| DirBuilder::new().recursive(true).mode(mode).create(path);
        (self
            .0
            .parent()
            .map_or(Ok(()), |parent| create(parent, 0o777)))
        .and_then(|()| create(self.results().folder(), 0o700))
        .with_context(|| format!("cannot create the run directory {}", self.0.display()))?;
        let lock = self.lock(File::try_lock)?;
        // Half-written files of a process that was killed.
        for entry in fs::read_dir(self.results().folder())?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(b".psrsm-") {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(lock)
    }

    /// Undoes [`own`](Self::own) for a run that stored nothing. Other people's files stay.
    pub fn remove_if_unused(&self) {
        if fs::remove_dir(self.results().folder()).is_ok() {
            for file in [
                self.access(),
                self.status(),
                self.timings(),
                self.latest(),
                self.verification(),
                self.lock_file(),
            ] {
                let _ = fs::remove_file(file);
            }
            let _ = fs::remove_dir(&self.0);
        }
    }

    /// Keeps out an owner, but not the other tasks of a job array.
    pub fn share(&self) -> Result<Lock> {
        self.lock(File::try_lock_shared)
    }

    pub fn has_owner(&self) -> bool {
        let file = File::open(self.lock_file());
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn lock(&self, try_lock: fn(&File) -> Result<(), TryLockError>) -> Result<Lock> {
        let path = self.lock_file();
        let failure = || format!("cannot lock {}", path.display());
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path);
        let file = file.with_context(failure)?;
        let began = Instant::now();
        loop {
            match try_lock(&file) {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::Error(error)) => bail!(
                    "{}: {error}. Its file system seems to lack flock, which keeps two runs apart: \
                     put the run directory on another with --run-dir, or have it mounted with the \
                     option `flock`, as Lustre needs",
                    failure()
                ),
                Err(TryLockError::WouldBlock) if began.elapsed() < LOCK_PATIENCE => {
                    thread::sleep(Duration::from_millis(20));
                }
                Err(TryLockError::WouldBlock) => bail!(
                    "the run directory {} is in use by another psrsm, which holds its lock: \
                     stop that, or choose another --run-dir",
                    self.0.display()
                ),
            }
        }
    }
}
