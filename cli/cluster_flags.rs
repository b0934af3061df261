//! The flags that decide where a run is computed, shared by `train`, `tune`, `verify` and `predict`.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::ensure;
use clap::value_parser;
use coordinator::{LocalWorkers, Network, Options, Size};
use worker::Limits;

use crate::cli::run_display::RunDisplay;
use crate::cli::worker::{parse_memory, parse_seconds, thread_count};

/// The words that start this command again, where an interpreter runs it.
pub static ITSELF: OnceLock<Vec<OsString>> = OnceLock::new();

#[derive(clap::Args)]
#[command(next_help_heading = "Workers")]
pub struct ClusterFlags {
    /// Worker processes to start on this machine; 0 leaves the work to others [default: enough to
    /// fill the cores; `predict` needs none without --listen]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(..=1024))]
    workers: Option<u16>,
    /// Threads of each of them [default: its share of the cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
    /// Memory for the tasks of each of them, such as 800M or 4G [default: its share of the limit]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
    /// Where finished work is kept, so that the same command resumes [default: OUTPUT.run]
    #[arg(long, value_name = "DIR")]
    pub run_dir: Option<PathBuf>,
    /// Accept workers at HOST or HOST:PORT, such as 0.0.0.0 [default: loopback only]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The HOST or HOST:PORT that workers should dial, if it is another
    #[arg(long, value_name = "ADDR", requires = "listen")]
    advertise: Option<String>,
    /// Use the credentials of an access file that `psrsm access` made
    #[arg(long, value_name = "FILE", requires = "listen")]
    access: Option<PathBuf>,
    /// A worker that is silent for this long loses its tasks
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    lease: Duration,
    /// Serve Prometheus metrics and health checks at IP:PORT, without TLS
    #[arg(long, value_name = "ADDR")]
    metrics: Option<SocketAddr>,
}

impl ClusterFlags {
    pub fn options(self, output: &Path) -> anyhow::Result<Options> {
        ensure!(output != Path::new("-"), "-o names a file, and cannot be -");
        let is_device = output.exists() && !output.is_file();
        ensure!(
            !is_device || self.run_dir.is_some(),
            "{} is no ordinary file, so give --run-dir",
            output.display()
        );
        let run_dir = self.run_dir.clone();
        self.options_in(run_dir.unwrap_or_else(|| output.with_added_extension("run")))
    }

    /// Whether a command that can work alone was asked for a coordinator.
    pub fn wants_workers(&self) -> bool {
        self.workers.is_some()
            || self.listen.is_some()
            || self.metrics.is_some()
            || self.memory.is_some()
    }

    /// For a command that works alone.
    pub fn limit_threads(&self) -> anyhow::Result<()> {
        if let Some(threads) = self.threads.filter(|_| !self.wants_workers()) {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build_global()?;
        }
        Ok(())
    }

    pub fn options_in(self, run_dir: PathBuf) -> anyhow::Result<Options> {
        ensure!(
            self.lease >= Duration::from_millis(100),
            "--lease must be at least 0.1 seconds"
        );
        Ok(Options {
            local: self.local_workers()?,
            run_dir,
            network: Network {
                listen: self.listen,
                advertise: self.advertise,
                access: self.access,
                metrics: self.metrics,
            },
            lease: self.lease,
            observer: Box::new(RunDisplay::default()),
        })
    }

    fn local_workers(&self) -> anyhow::Result<LocalWorkers> {
        // A wrong PSRSM_ISA is reported once, not by each worker.
        svm::Isa::current()?;
        let limits = Limits::detect();
        let size = Size::within(
            limits.cores,
            limits.memory,
            self.workers.map(usize::from),
            self.threads,
            self.memory,
        );
        // A command that has read its model or its input has the pool already.
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(size.own_cores)
            .build_global();
        let Size {
            threads, memory, ..
        } = size;
        let itself = match ITSELF.get() {
            Some(words) => words.clone(),
            None => vec![std::env::current_exe()?.into()],
        };
        let launcher = Box::new(move |access: &Path, address: SocketAddr| {
            let mut command = Command::new(&itself[0]);
            command
                .args(&itself[1..])
                .args(["worker", "--local", "--join"])
                .arg(std::path::absolute(access).unwrap_or(access.into()));
            command.args([
                format!("--address={address}"),
                format!("--threads={threads}"),
                format!("--memory={}K", memory.div_ceil(1024)),
            ]);
            command.args(crate::cli::logging::flags_for_child());
            command
        });
        Ok(LocalWorkers { size, launcher })
    }
}
