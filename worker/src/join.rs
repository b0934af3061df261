//! A worker's life in a run: waiting for the coordinator, and finding it again.

use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::pin::pin;
use std::time::{Duration, Instant};
use std::{fs, io, process};

use anyhow::{Result, bail};
use base::Store;
use proto::Access;
use proto::training::{Hello, VERSION};

use crate::connection::{Connection, Ending};
use crate::dial::{self, Link};
use crate::limits::Limits;
use crate::tasks::Tasks;

const FIRST_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_RETRY: Duration = Duration::from_secs(1);
/// An access file that is being copied is damaged for a moment.
const COPY_TIME: Duration = Duration::from_secs(2);

pub struct Options {
    /// Read anew for each try: it may not exist yet, and a restarted coordinator may move.
    pub access: PathBuf,
    /// In place of the file's addresses.
    pub address: Option<String>,
    pub limits: Limits,
    /// How long to go without a coordinator.
    pub patience: Duration,
    pub health: Option<SocketAddr>,
    pub wants_model: bool,
    /// The run's results, for a worker on the coordinator's machine: it need not copy bulk inputs.
    pub results: Option<Store>,
}

/// Works for a run until it ends, or until `stop` completes.
pub fn join(options: Options, stop: impl Future<Output = anyhow::Error>) -> Result<Ending> {
    svm::Isa::current()?;
    let host = nix::unistd::gethostname()?;
    let hello = Hello {
        version: VERSION.into(),
        name: format!("{}:{}", host.display(), process::id()),
        instance: rand::random(),
        cores: options.limits.cores as u32,
        memory: options.limits.memory,
        wants_model: options.wants_model,
        attempts: Vec::new(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let mut worker = Worker {
        tasks: Tasks::new(options.limits),
        options,
        hello,
        saw_run: false,
        last_access: None,
    };
    let ending = runtime.block_on(worker.work(stop));
    // A name lookup may be hanging.
    runtime.shutdown_background();
    ending
}

struct Worker {
    options: Options,
    hello: Hello,
    tasks: Tasks,
    /// Whether the access file ever said anything but "finished". If not, that is an older run's.
    saw_run: bool,
    last_access: Option<Access>,
}

enum ConnectError {
    NoFile,
    BadFile(anyhow::Error),
    Finished,
    Unreachable(String),
    Refused(anyhow::Error),
}

impl Worker {
    async fn work(&mut self, stop: impl Future<Output = anyhow::Error>) -> Result<Ending> {
        if let Some(address) = self.options.health {
            let address = proto::health::serve(address, axum::Router::new())?;
            tracing::info!("health checks at {address}");
        }
        let mut stop = pin!(stop);
        loop {
            self.tasks.drop_unstarted();
            let link = tokio::select! {
                link = self.connect() => link?,
                error = &mut stop => return Ok(Ending::Stopped(error)),
            };
            let Some(link) = link else {
                return Ok(Ending::Finished(None));
            };
            let results = self.options.results.clone();
            let mut connection = Connection::new(link, results, &self.hello, &mut self.tasks);
            let ending = tokio::select! {
                ending = connection.serve() => ending,
                error = &mut stop => {
                    connection.leave().await;
                    return Ok(Ending::Stopped(error));
                }
            };
            match ending {
                Ok(ending) => return Ok(ending),
                Err(error) => tracing::info!(
                    "lost the coordinator: {}",
                    dial::message(error.root_cause())
                ),
            }
            drop(connection);
            tokio::time::sleep(FIRST_RETRY).await;
        }
    }

    /// Tries until there is a connection, or none because the run has finished.
    async fn connect(&mut self) -> Result<Option<Link>> {
        let (since, mut pause, mut said) = (Instant::now(), FIRST_RETRY, String::new());
        let file = self.options.access.display().to_string();
        loop {
            let failure = match self.try_once().await {
                Ok(link) => return Ok(Some(link)),
                Err(failure) => failure,
            };
            let exhausted = since.elapsed() >= self.options.patience;
            self.saw_run |= !matches!(failure, ConnectError::Finished);
            let reason = match failure {
                ConnectError::Finished if self.saw_run || exhausted => return Ok(None),
                ConnectError::Refused(error) => return Err(error),
                ConnectError::BadFile(error) if since.elapsed() >= COPY_TIME => return Err(error),
                ConnectError::BadFile(error) => format!("{error:#}"),
                ConnectError::Finished => format!("the last run of {file} has finished"),
                ConnectError::NoFile => format!("{file} does not exist"),
                ConnectError::Unreachable(reason) => reason,
            };
            let patience = self.options.patience.as_secs();
            if exhausted {
                bail!("found no coordinator in {patience} s: {reason}");
            }
            if reason != said {
                tracing::info!("waiting up to {patience} s for a coordinator: {reason}");
                said = reason;
            }
            // At random, so that a hundred workers do not all knock at once.
            let nap = pause.mul_f64(rand::random_range(0.5..1.0));
            if let Ok((_, Ok(_))) = tokio::time::timeout(nap, self.tasks.next_ended()).await {
                tracing::info!("keeping a result that was finished while the coordinator was away");
            }
            pause = SLOWEST_RETRY.min(2 * pause);
        }
    }

    async fn try_once(&mut self) -> Result<Link, ConnectError> {
        let access = self.read_access()?;
        let addresses = self
            .options
            .address
            .clone()
            .map_or(access.addresses.clone(), |one| vec![one]);
        let (mut faults, mut refusal) = (Vec::new(), None);
        for address in addresses {
            let hello = Hello {
                attempts: self.tasks.attempts(),
                ..self.hello.clone()
            };
            match dial::dial(&address, &access.credentials, hello).await {
                Ok(link) => {
                    self.announce(&address);
                    return Ok(link);
                }
                Err(error) => {
                    faults.push(format!("{address}: {}", dial::message(error.root_cause())));
                    let refused = dial::refusal(&error)
                        .map(|why| why.context(format!("cannot join {address}")));
                    refusal = refusal.or(refused);
                }
            }
        }
        match refusal {
            // Unless a new run has just replaced the file.
            Some(refusal) if self.read_access()? == access => Err(ConnectError::Refused(refusal)),
            _ => Err(ConnectError::Unreachable(faults.join("; "))),
        }
    }

    /// A file that goes missing or bad must not cost a worker its run, or its results.
    fn read_access(&mut self) -> Result<Access, ConnectError> {
        let error = match Access::read(&self.options.access) {
            Ok(access) if access.finished => return Err(ConnectError::Finished),
            Ok(access) => return Ok(self.last_access.insert(access).clone()),
            Err(error) => error,
        };
        self.last_access
            .clone()
            .ok_or_else(|| match error.downcast_ref().map(io::Error::kind) {
                Some(io::ErrorKind::NotFound) => ConnectError::NoFile,
                _ => ConnectError::BadFile(error),
            })
    }

    fn announce(&mut self, address: &str) {
        self.saw_run = true;
        let (name, Limits { cores, memory }) = (&self.hello.name, self.options.limits);
        tracing::info!(
            "joined {address} as {name} (cores: {cores}, memory: {} MB)",
            memory / 1_000_000
        );
        let file = &self.options.access;
        if fs::metadata(file).is_ok_and(|metadata| metadata.permissions().mode() & 0o004 != 0) {
            tracing::warn!(
                "every user can read {}, and so join the run: chmod 600 it",
                file.display()
            );
        }
    }
}
