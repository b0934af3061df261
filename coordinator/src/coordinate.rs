//! A run from start to end: the run directory, the service and the local workers around a job.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use base::Digest;
use futures_util::FutureExt;
use futures_util::future::FusedFuture;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use pipeline::RunDir;
use proto::Access;
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use crate::endpoint::{Endpoint, Network};
use crate::events::Event;
use crate::inputs::Inputs;
use crate::local::LocalWorkers;
use crate::publisher::{Observer, Publisher, write_report};
use crate::run::{PermanentFailure, Run};
use crate::scheduler::Scheduler;
use crate::service::{Ending, Service};
use crate::status::State;
use crate::timings::Timings;

/// How long the end of a run waits for a cancelled job, a write, or a worker to hang up.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);
/// The same for workers that fetch the model.
const MODEL_TRANSFER: Duration = Duration::from_secs(300);
/// Results that are checked at once; each needs memory in proportion to its bin.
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
        let (mut coordinator, run) = Coordinator::open(options)?;
        let outcome = coordinator.run_job(run, stop, job).await;
        worth_keeping |= outcome.is_ok()
            || coordinator.stopped
            || coordinator.publisher.status().tasks.total > 0;
        coordinator.close(outcome).await
    });
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    if !worth_keeping {
        dir.remove_if_unused();
    }
    outcome
}

struct Coordinator {
    dir: RunDir,
    access: Access,
    local: LocalWorkers,
    /// For local workers.
    address: SocketAddr,
    publisher: Arc<Publisher>,
    ending: watch::Sender<Option<Ending>>,
    model_wanted: Arc<AtomicBool>,
    stopped: bool,
}

impl Coordinator {
    fn open(options: Options) -> Result<(Self, Run)> {
        let Options {
            run_dir,
            network,
            local,
            lease,
            observer,
        } = options;
        let (timings, dir) = (Timings::start(), RunDir::at(&run_dir));
        let publisher = Arc::new(Publisher::new(dir.status(), observer));
        if let Some(address) = network.metrics {
            let address = proto::health::serve(address, crate::metrics::page(publisher.clone()))?;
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
        let inputs = Arc::new(Inputs::new(dir.results()));
        let service = Service::new(sender.clone(), inputs.clone(), publisher.clone(), lease);
        let run = Run {
            dir: dir.clone(),
            publisher: publisher.clone(),
            inputs,
            local: local.size,
            expects_remote_workers,
            scheduler: Scheduler::new(lease),
            connections: Default::default(),
            events,
            sender,
            runtime: Handle::current(),
            timings,
            model: None,
        };
        let (ending, model_wanted) = (service.ending.clone(), service.model_wanted.clone());
        service.start(incoming, &access.credentials)?;
        Ok((
            Self {
                dir,
                access,
                local,
                address,
                publisher,
                ending,
                model_wanted,
                stopped: false,
            },
            run,
        ))
    }

    /// Runs the job on a thread and the local workers beside it, and ends both.
    async fn run_job<T: Send + 'static>(
        &mut self,
        mut run: Run,
        stop: impl Future<Output = anyhow::Error>,
        job: impl FnOnce(&mut Run) -> Result<T> + Send + 'static,
    ) -> Result<(T, Run)> {
        let (waker, access_file) = (run.sender.clone(), self.dir.access());
        let (done, mut finished) = oneshot::channel();
        let job = move || done.send(job(&mut run).map(|product| (product, run))).ok();
        thread::Builder::new()
            .spawn(job)
            .context("cannot start a thread")?;
        let (wanted, watching) = watch::channel(());
        let mut workers = Box::pin(
            self.local
                .supervise(&access_file, self.address, watching)
                .fuse(),
        );
        let outcome = tokio::select! {
            biased;
            error = stop => {
                self.stopped = true;
                Err(error)
            }
            ended = &mut finished => ended.unwrap_or_else(|_| Err(anyhow!("the job panicked"))),
            Err(error) = &mut workers => Err(error),
        };
        self.publisher.cancel();
        let _ = waker.send(Event::Cancelled);
        drop(wanted);
        if !workers.is_terminated() {
            let _ = workers.await;
        }
        // The job may be blocked on its input for ever.
        if !finished.is_terminated() {
            let _ = timeout(SHUTDOWN_TIMEOUT, finished).await;
        }
        outcome
    }

    async fn close<T>(mut self, outcome: Result<(T, Run)>) -> Result<T> {
        let (product, mut run) = match outcome {
            Ok(success) => success,
            Err(error) => {
                self.publisher.status().error = Some(format!("{error:#}"));
                self.publish_end(if self.stopped {
                    State::Stopped
                } else {
                    State::Failed
                });
                if error.is::<PermanentFailure>() {
                    self.tell_workers(Ending::Failed(format!("{error:#}")), SHUTDOWN_TIMEOUT)
                        .await;
                }
                return Err(error);
            }
        };
        run.timings.end_phase(None);
        // The product is safe by now, so nothing below may fail the run.
        self.publish_end(State::Finished);
        self.access.finished = true;
        tolerate(self.access.write_unsynced(&self.dir.access()));
        let model = run
            .model
            .as_deref()
            .filter(|_| self.model_wanted.load(Relaxed));
        let model = model.and_then(|model| tolerate(offer(model, &run.inputs)));
        self.tell_workers(
            Ending::Finished { model },
            model.map_or(SHUTDOWN_TIMEOUT, |_| MODEL_TRANSFER),
        )
        .await;
        run.timings.close();
        tolerate(write_report(&self.dir.timings(), &run.timings));
        Ok(product)
    }

    fn publish_end(&self, state: State) {
        self.publisher.status().end(state);
        self.publisher.publish();
    }

    async fn tell_workers(&self, ending: Ending, patience: Duration) {
        self.ending.send_replace(Some(ending));
        let _ = timeout(patience, self.ending.closed()).await;
    }
}

fn offer(path: &Path, inputs: &Inputs) -> Result<Digest> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let key = Digest::of(&bytes);
    inputs.offer([(key, bytes.into())].into());
    Ok(key)
}

fn tolerate<T>(outcome: Result<T>) -> Option<T> {
    outcome
        .inspect_err(|error| tracing::warn!("{error:#}"))
        .ok()
}
