//! What a signal must not leave behind: temporary files and child processes.
//!
//! Both are made here, so that [`before_exit`] knows of them whatever the other threads are doing.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem, thread};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::Monitor;

struct Live {
    paths: Vec<PathBuf>,
    process_groups: Vec<Pid>,
}

fn live() -> MutexGuard<'static, Live> {
    static LIVE: Mutex<Live> = Mutex::new(Live {
        paths: Vec::new(),
        process_groups: Vec::new(),
    });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every child and removes every temporary file. The process must then end, because any
/// thread that uses this module afterwards waits for ever.
pub fn before_exit() {
    let live = live();
    // A child that is still dying could write into a folder while it is removed.
    for _ in 0..100 {
        let groups = live.process_groups.iter();
        if groups.flat_map(|&id| killpg(id, Signal::SIGKILL)).count() == 0 {
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
    live.paths.iter().for_each(|path| remove(path));
    mem::forget(live);
}

/// As [`Command::output`], for a program that must not outlive us, and is killed if `monitor`
/// cancels. It gets no stdin.
pub fn output(command: &mut Command, monitor: &dyn Monitor) -> io::Result<Output> {
    command.stdin(Stdio::null());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut known = live();
    // In a group of its own, so that its own children can be killed with it.
    let child = command.process_group(0).spawn()?;
    let group = Pid::from_raw(child.id() as i32);
    known.process_groups.push(group);
    drop(known);
    let (running, ended) = mpsc::channel::<()>();
    let output = thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                if monitor.cancelled() {
                    let _ = killpg(group, Signal::SIGKILL);
                }
            }
        });
        let _running = running;
        child.wait_with_output()
    });
    live().process_groups.retain(|&other| other != group);
    output
}

/// A file or folder that is removed when this is dropped, or by [`before_exit`].
pub struct Temporary(PathBuf);

impl Temporary {
    /// A new folder in `TMPDIR`.
    pub fn folder() -> io::Result<Self> {
        let mut live = live();
        let folder = tempfile::Builder::new().prefix("psrsm-").tempdir();
        let folder = folder.map_err(|error| {
            let message = format!("cannot make a temporary folder (see TMPDIR): {error}");
            io::Error::new(error.kind(), message)
        })?;
        live.paths.push(folder.path().to_owned());
        Ok(Self(folder.keep()))
    }

    /// A new hidden file.
    pub(crate) fn file_in(folder: &Path, mode: u32) -> io::Result<(File, Self)> {
        let mut live = live();
        let (file, path) = tempfile::Builder::new()
            .prefix(".psrsm-")
            .suffix(".tmp")
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?
            .keep()?;
        live.paths.push(path.clone());
        Ok((file, Self(path)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        remove(&self.0);
        live().paths.retain(|path| *path != self.0);
    }
}

fn remove(path: &Path) {
    let _ = match path.is_dir() {
        true => fs::remove_dir_all(path),
        false => fs::remove_file(path),
    };
}
