//! Worker processes on the coordinator's own machine.

use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures_util::future::try_join_all;
use tokio::sync::watch;

/// A worker that dies this often in a row, each time sooner than this, will never work.
const EARLY_DEATHS: usize = 20;
const EARLY: Duration = Duration::from_secs(1);

/// The command of a worker that joins with this access file and address. It must exit when its
/// stdin closes, which is how it learns of a coordinator that was killed outright.
pub type Launcher = Box<dyn Fn(&Path, SocketAddr) -> Command + Send + Sync>;

pub struct LocalWorkers {
    pub size: Size,
    pub launcher: Launcher,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub count: usize,
    /// Of each.
    pub threads: usize,
    pub memory: u64,
    /// Of them all: fewer than their threads, if the machine has no more.
    pub cores: usize,
    /// For reading and assembly, which keep to the same cores as the tasks.
    pub own_cores: usize,
}

impl Size {
    /// Fills in what the user left open. One worker with every core is the default: its tasks share
    /// their data, and its idle cores.
    pub fn within(
        all_cores: usize,
        all_memory: u64,
        count: Option<usize>,
        threads: Option<usize>,
        memory: Option<u64>,
    ) -> Self {
        let fill = |share: usize| (all_cores / share.max(1)).max(1);
        let count = count.unwrap_or(threads.map_or(1, fill));
        let threads = threads.unwrap_or(fill(count));
        let cores = all_cores.min(count * threads);
        Self {
            count,
            threads,
            memory: memory.unwrap_or(all_memory / count.max(1) as u64),
            cores,
            own_cores: if count == 0 { all_cores } else { cores },
        }
    }
}

impl LocalWorkers {
    /// Keeps `count` workers alive until the sender of `wanted` is dropped, then ends them.
    pub(crate) async fn supervise(
        &self,
        access: &Path,
        address: SocketAddr,
        mut wanted: watch::Receiver<()>,
    ) -> Result<()> {
        try_join_all(
            (0..self.size.count).map(|_| self.keep_alive(access, address, wanted.clone())),
        )
        .await?;
        let _ = wanted.changed().await;
        Ok(())
    }

    async fn keep_alive(
        &self,
        access: &Path,
        address: SocketAddr,
        mut wanted: watch::Receiver<()>,
    ) -> Result<()> {
        let mut early_deaths = 0;
        loop {
            let mut command = tokio::process::Command::from((self.launcher)(access, address));
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .kill_on_drop(true);
            let mut child = command.spawn().context("cannot start a local worker")?;
            let (born, _stdin) = (Instant::now(), child.stdin.take());
            let status = tokio::select! {
                biased;
                // It holds nothing worth waiting for.
                _ = wanted.changed() => return Ok(child.kill().await?),
                status = child.wait() => status?,
            };
            early_deaths = if born.elapsed() < EARLY {
                early_deaths + 1
            } else {
                0
            };
            if status.code().is_some_and(|code| code != 0) || early_deaths >= EARLY_DEATHS {
                bail!("a local worker failed ({status})");
            }
            if !status.success() {
                tracing::warn!("a local worker died ({status}); starting another");
            }
        }
    }
}
