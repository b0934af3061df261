//! A run from start to end: the run directory, the service and the local workers around a job.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use base::Digest;
use futures_util::FutureExt;
use futures_util::future::FusedFuture;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use proto::Access;
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use crate::board::Board;
use crate::endpoint::Endpoint;
use crate::run::Hopeless;
use crate::run_dir::{RunDir, write_report};
use crate::scheduler::Scheduler;
use crate::service::{Event, Farewell, Inputs, Service};
use crate::status::State;
use crate::{LocalWorkers, Network, Observer, Run};

/// How long the end of a run waits for a cancelled job, a write, or a worker to hang up.
const WIND_DOWN: Duration = Duration::from_secs(2);
/// The same for workers that fetch the model.
const MODEL_TRANSFER: Duration = Duration::from_secs(300);
/// Store that are checked at once; each needs memory in proportion to its bin.
const CHECKS: usize = 4;

pub struct Options {
    pub run_dir: PathBuf,
    pub network: Network,
    pub local: LocalWorkers,
    /// A worker that is silent for this long loses its tasks.
    pub lease: Duration,
    pub observer: Box<dyn Observer>,
}

/// Runs `job` with workers, which start while it reads its input. If `stop` completes first, its
/// error is the outcome.
pub fn coordinate<T: Send + 'static>(
    options: Options,
    stop: impl Future<Output = anyhow::Error>,
    job: impl FnOnce(&mut Run) -> Result<T> + Send + 'static,
) -> Result<T> {
    svm::Isa::current()?;
    // Each worker takes a socket, and the usual soft limit is 1,024.
    let files = Resource::RLIMIT_NOFILE;
    let _ = getrlimit(files).and_then(|(_, hard)| setrlimit(files, hard, hard));
    let (dir, is_new) = (RunDir::at(&options.run_dir), !options.run_dir.exists());
    let _lock = dir.own()?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().max_blocking_threads(CHECKS).build()?;
    // Bad input leaves nothing behind, unless the access file may have been handed out.
    let mut worth_keeping = !is_new || options.network.listen.is_some();
    let outcome = runtime.block_on(async {
        let (mut host, run) = Host::open(options)?;
        let outcome = host.oversee(run, stop, job).await;
        worth_keeping |= outcome.is_ok() || host.stopped || host.board.status().tasks.total > 0;
        host.close(outcome).await
    });
    runtime.shutdown_timeout(WIND_DOWN);
    if !worth_keeping {
        dir.remove_if_unused();
    }
    outcome
}

struct Host {
    dir: RunDir,
    access: Access,
    /// For local workers.
    address: SocketAddr,
    board: Arc<Board>,
    farewell: watch::Sender<Option<Farewell>>,
    model_wanted: Arc<AtomicBool>,
    stopped: bool,
}

impl Host {
    fn open(options: Options) -> Result<(Self, Run)> {
        let Options {
            run_dir,
            network,
            local,
            lease,
            observer,
        } = options;
        let (started, dir) = (Instant::now(), RunDir::at(&run_dir));
        let board = Arc::new(Board::new(dir.status(), observer));
        if let Some(address) = network.metrics {
            let address = proto::health::serve(address, crate::metrics::page(board.clone()))?;
            tracing::info!("metrics at http://{address}/metrics");
        }
        let Endpoint {
            incoming,
            access,
            local: address,
        } = Endpoint::open(&network, &dir.access())?;
        let expects_remote_workers = network.listen.is_some() || local.size.count == 0;
        if expects_remote_workers {
            let (address, file) = (&access.addresses[0], dir.access());
            tracing::info!(
                "listening on {address}; add workers with: psrsm worker --join {}",
                file.display()
            );
        }
        let (sender, events) = mpsc::channel();
        let service = Service {
            events: sender.clone(),
            inputs: Arc::new(Inputs::new(dir.results())),
            board: board.clone(),
            farewell: watch::Sender::new(None),
            heartbeat: Duration::from_secs(1).min(lease / 4),
            connections: 0.into(),
            model_wanted: Arc::default(),
        };
        let run = Run {
            dir: dir.clone(),
            board: board.clone(),
            inputs: service.inputs.clone(),
            local: Arc::new(local),
            expects_remote_workers,
            scheduler: Scheduler::new(lease),
            connections: Default::default(),
            events,
            sender,
            runtime: Handle::current(),
            started,
            timings: Default::default(),
            model: None,
        };
        let (farewell, model_wanted) = (service.farewell.clone(), service.model_wanted.clone());
        service.start(incoming, &access.credentials)?;
        Ok((
            Self {
                dir,
                access,
                address,
                board,
                farewell,
                model_wanted,
                stopped: false,
            },
            run,
        ))
    }

    /// Runs the job on a thread and the local workers beside it, and ends both.
    async fn oversee<T: Send + 'static>(
        &mut self,
        mut run: Run,
        stop: impl Future<Output = anyhow::Error>,
        job: impl FnOnce(&mut Run) -> Result<T> + Send + 'static,
    ) -> Result<(T, Run)> {
        let (local, waker, access_file) =
            (run.local.clone(), run.sender.clone(), self.dir.access());
        let (done, mut finished) = oneshot::channel();
        let job = move || done.send(job(&mut run).map(|product| (product, run))).ok();
        thread::Builder::new()
            .spawn(job)
            .context("cannot start a thread")?;
        let (wanted, watching) = watch::channel(());
        let mut workers = Box::pin(local.supervise(&access_file, self.address, watching).fuse());
        let outcome = tokio::select! {
            biased;
            error = stop => {
                self.stopped = true;
                Err(error)
            }
            ended = &mut finished => ended.unwrap_or_else(|_| Err(anyhow!("the job panicked"))),
            Err(error) = &mut workers => Err(error),
        };
        self.board.cancel();
        let _ = waker.send(Event::Wake);
        drop(wanted);
        if !workers.is_terminated() {
            let _ = workers.await;
        }
        // The job may be blocked on its input for ever.
        if !finished.is_terminated() {
            let _ = timeout(WIND_DOWN, finished).await;
        }
        outcome
    }

    async fn close<T>(mut self, outcome: Result<(T, Run)>) -> Result<T> {
        let (product, mut run) = match outcome {
            Ok(success) => success,
            Err(error) => {
                self.board.status().error = Some(format!("{error:#}"));
                self.announce(if self.stopped {
                    State::Stopped
                } else {
                    State::Failed
                });
                if error.is::<Hopeless>() {
                    self.dismiss(Farewell::Failed(format!("{error:#}")), WIND_DOWN)
                        .await;
                }
                return Err(error);
            }
        };
        // The product is safe by now, so nothing below may fail the run.
        self.announce(State::Finished);
        self.access.finished = true;
        tolerate(self.access.write_unsynced(&self.dir.access()));
        let model = run
            .model
            .as_deref()
            .filter(|_| self.model_wanted.load(Relaxed));
        let model = model.and_then(|model| tolerate(offer(model, &run.inputs)));
        self.dismiss(
            Farewell::Finished { model },
            model.map_or(WIND_DOWN, |_| MODEL_TRANSFER),
        )
        .await;
        run.timings.close(run.started.elapsed().as_secs_f64());
        tolerate(write_report(&self.dir.timings(), &run.timings));
        Ok(product)
    }

    fn announce(&self, state: State) {
        self.board.status().end(state);
        self.board.publish();
    }

    async fn dismiss(&self, farewell: Farewell, patience: Duration) {
        self.farewell.send_replace(Some(farewell));
        let _ = timeout(patience, self.farewell.closed()).await;
    }
}

fn offer(path: &Path, inputs: &Inputs) -> Result<Digest> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let key = Digest::of(&bytes);
    inputs.offer([(key, bytes.into())]);
    Ok(key)
}

fn tolerate<T>(outcome: Result<T>) -> Option<T> {
    outcome
        .inspect_err(|error| tracing::warn!("{error:#}"))
        .ok()
}
