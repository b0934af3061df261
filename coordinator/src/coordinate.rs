//! A run from start to end: the run directory, the service and the local workers around a job.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use base::Digest;
use futures_util::FutureExt;
use futures_util::future::FusedFuture;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use pipeline::RunDir;
use proto::Access;
use proto::training::{Finished, Key, order};
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use crate::endpoint::{Endpoint, Network};
use crate::events::Event;
use crate::inputs::Inputs;
use crate::local::LocalWorkers;
use crate::publisher::{Observer, Publisher, write_report};
use crate::run::{PermanentFailure, Run};
use crate::scheduler::Scheduler;
use crate::service::Service;
use crate::status::State;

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
    let started = Instant::now();
    let publisher = Arc::new(Publisher::new(dir.status(), options.observer));
    let (network, local) = (options.network, options.local);
    let outcome = runtime.block_on(async {
        if let Some(address) = network.metrics {
            let address = proto::health::serve(address, crate::metrics::page(publisher.clone()))?;
            tracing::info!("metrics at http://{address}/metrics");
        }
        let access_file = dir.access();
        let endpoint = Endpoint::open(&network, &access_file)?;
        let expects_remote_workers = network.listen.is_some() || local.size.count == 0;
        if expects_remote_workers {
            let (address, file) = (&endpoint.access.addresses[0], access_file.display());
            tracing::info!("listening on {address}; add workers with: psrsm worker --join {file}");
        }
        let ((sender, events), inputs) = (mpsc::channel(), Arc::new(Inputs::new(dir.results())));
        let service = Service::new(
            sender.clone(),
            inputs.clone(),
            publisher.clone(),
            options.lease,
        );
        service.start(endpoint.incoming, &endpoint.access.credentials)?;
        let run = Run {
            dir: dir.clone(),
            publisher: publisher.clone(),
            inputs,
            local: local.size,
            expects_remote_workers,
            scheduler: Scheduler::new(options.lease),
            connections: Default::default(),
            events,
            sender,
            runtime: runtime.handle().clone(),
            started,
            timings: Default::default(),
            model: None,
        };
        let workers = |wanted| local.supervise(&access_file, endpoint.local, wanted);
        match run_job(run, job, workers, stop).await {
            Ok((product, run)) => {
                finish(run, &service, endpoint.access).await;
                Ok(product)
            }
            Err((state, error)) => {
                let cause = format!("{error:#}");
                publisher.publish_end(state, Some(cause.clone()));
                if error.is::<PermanentFailure>() {
                    service
                        .end(order::Kind::Failed(cause), SHUTDOWN_TIMEOUT)
                        .await;
                }
                Err(error)
            }
        }
    });
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    // Bad input leaves nothing behind, unless the access file may have been handed out.
    let status = publisher.status();
    let began = outcome.is_ok() || status.state == State::Stopped || status.tasks.total > 0;
    if is_new && network.listen.is_none() && !began {
        dir.remove_if_unused();
    }
    outcome
}

/// Runs the job on a thread and the local workers beside it, and ends both.
async fn run_job<T: Send + 'static, W: Future<Output = Result<()>>>(
    mut run: Run,
    job: impl FnOnce(&mut Run) -> Result<T> + Send + 'static,
    workers: impl FnOnce(watch::Receiver<()>) -> W,
    stop: impl Future<Output = anyhow::Error>,
) -> Result<(T, Run), (State, anyhow::Error)> {
    let failed = |error| (State::Failed, error);
    let (publisher, events) = (run.publisher.clone(), run.sender.clone());
    let (done, mut finished) = oneshot::channel();
    let job = move || done.send(job(&mut run).map(|product| (product, run))).ok();
    let thread = thread::Builder::new().spawn(job);
    thread.context("cannot start a thread").map_err(failed)?;
    let (wanted, watching) = watch::channel(());
    let mut workers = Box::pin(workers(watching).fuse());
    let outcome = tokio::select! {
        biased;
        error = stop => Err((State::Stopped, error)),
        ended = &mut finished => ended.unwrap_or_else(|_| Err(anyhow!("the job panicked"))).map_err(failed),
        Err(error) = &mut workers => Err(failed(error)),
    };
    publisher.cancel();
    let _ = events.send(Event::Cancelled);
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

/// The product is safe by now, so nothing here may fail the run.
async fn finish(mut run: Run, service: &Service, mut access: Access) {
    run.timings.end_phase(None);
    run.publisher.publish_end(State::Finished, None);
    access.finished = true;
    tolerate(access.write_unsynced(&run.dir.access()));
    let model = run.model.filter(|_| service.model_wanted.load(Relaxed));
    let model = model.and_then(|model| tolerate(offer(&model, &run.inputs)));
    let patience = model.as_ref().map_or(SHUTDOWN_TIMEOUT, |_| MODEL_TRANSFER);
    service
        .end(order::Kind::Finished(Finished { model }), patience)
        .await;
    run.timings.close(run.started.elapsed().as_secs_f64());
    tolerate(write_report(&run.dir.timings(), &run.timings));
}

fn offer(path: &Path, inputs: &Inputs) -> Result<Key> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let key = Digest::of(&bytes);
    inputs.offer([(key, bytes.into())].into());
    Ok(key.into())
}

fn tolerate<T>(outcome: Result<T>) -> Option<T> {
    outcome
        .inspect_err(|error| tracing::warn!("{error:#}"))
        .ok()
}
