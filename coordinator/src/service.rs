//! The gRPC service. It decides nothing: it turns calls into events for the batch at hand.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use proto::training::coordinator_server::{Coordinator, CoordinatorServer};
use proto::training::{
    self, Chunk, Delivery, Hello, Key, Order, Receipt, Report, VERSION, WINDOW_BYTES, Welcome,
    order, report,
};
use proto::{Credentials, transfer};
use tokio::sync::mpsc::unbounded_channel;
use tokio::sync::{Semaphore, oneshot, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};

use crate::events::{ConnectionId, Delivered, Event};
use crate::inputs::Inputs;
use crate::publisher::Publisher;
use crate::scheduler::WorkerId;

/// Also frees the sockets of workers that vanished.
const PING_INTERVAL: Duration = Duration::from_secs(60);
const MAX_CORES: u32 = 4096;
/// Of the results that wait here to be stored. Others stay with their workers meanwhile, and one
/// that is larger comes alone.
const RESULT_BYTES: u32 = 512 << 20;

pub struct Service {
    events: mpsc::Sender<Event>,
    inputs: Arc<Inputs>,
    publisher: Arc<Publisher>,
    /// Each connection holds a receiver, so this also tells when all have ended.
    ending: watch::Sender<Option<order::Kind>>,
    heartbeat: Duration,
    pub model_wanted: AtomicBool,
    connections: AtomicU64,
    result_memory: Arc<Semaphore>,
}

impl Service {
    pub fn new(
        events: mpsc::Sender<Event>,
        inputs: Arc<Inputs>,
        publisher: Arc<Publisher>,
        lease: Duration,
    ) -> Arc<Self> {
        Arc::new(Self {
            events,
            inputs,
            publisher,
            ending: watch::Sender::new(None),
            heartbeat: Duration::from_secs(1).min(lease / 4),
            model_wanted: false.into(),
            connections: 0.into(),
            result_memory: Semaphore::new(RESULT_BYTES as usize).into(),
        })
    }

    /// On the current runtime, for as long as that lives.
    pub fn start(self: &Arc<Self>, incoming: TcpIncoming, credentials: &Credentials) -> Result<()> {
        let (_, health) = tonic_health::server::health_reporter();
        let server = Server::builder()
            .tls_config(credentials.server())?
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .http2_keepalive_interval(Some(PING_INTERVAL))
            .add_service(health)
            .add_service(CoordinatorServer::from_arc(self.clone()));
        tokio::spawn(server.serve_with_incoming(incoming));
        Ok(())
    }

    /// Tells the workers, and waits for them to hang up.
    pub async fn end(&self, ending: order::Kind, patience: Duration) {
        self.ending.send_replace(Some(ending));
        let _ = tokio::time::timeout(patience, self.ending.closed()).await;
    }
}

#[tonic::async_trait]
impl Coordinator for Service {
    type JoinStream = UnboundedReceiverStream<Result<Order, Status>>;
    type FetchStream = BoxStream<'static, Result<Chunk, Status>>;
    type DeliverStream = BoxStream<'static, Result<Receipt, Status>>;

    async fn join(
        &self,
        request: Request<Streaming<Report>>,
    ) -> Result<Response<Self::JoinStream>, Status> {
        let mut reports = request.into_inner();
        let hello = admit(reports.message().await?)?;
        let connection = ConnectionId {
            worker: WorkerId(hello.instance),
            serial: self.connections.fetch_add(1, Relaxed),
        };
        let (orders, outbox) = unbounded_channel();
        let welcome = Welcome {
            heartbeat_milliseconds: self.heartbeat.as_millis() as u32,
        };
        let _ = orders.send(Ok(order::Kind::Welcome(welcome).into()));
        let (events, mut ending) = (self.events.clone(), self.ending.subscribe());
        self.model_wanted.fetch_or(hello.wants_model, Relaxed);
        let _ = events.send(Event::Joined(connection, hello, orders.clone()));
        tokio::spawn(async move {
            let forward = async {
                while let Ok(Some(Report { kind: Some(report) })) = reports.message().await {
                    let leaving = matches!(report, report::Kind::Leave(_));
                    let _ = events.send(Event::Reported(connection, report));
                    if leaving {
                        let _ = orders.send(Err(Status::aborted("goodbye")));
                    }
                }
            };
            // It is the worker that hangs up, once it has what it wants.
            let tell_ending = async {
                let ending = ending
                    .wait_for(Option::is_some)
                    .await
                    .map(|kind| kind.clone());
                let _ = ending.map(|kind| orders.send(Ok(Order { kind })));
                std::future::pending().await
            };
            tokio::select! {
                () = forward => {}
                () = tell_ending => {}
                () = orders.closed() => {}
            }
            let _ = events.send(Event::Closed(connection));
        });
        Ok(Response::new(UnboundedReceiverStream::new(outbox)))
    }

    async fn fetch(&self, request: Request<Key>) -> Result<Response<Self::FetchStream>, Status> {
        let (key, inputs) = (training::digest(request.into_inner())?, self.inputs.clone());
        let input = tokio::task::spawn_blocking(move || inputs.get(key)).await;
        let input = input.unwrap_or_else(|error| Err(error.into()));
        let input = input.map_err(|error| Status::not_found(format!("{error:#}")))?;
        transfer::check_size(input.len() as u64)?;
        self.publisher.status().sent_bytes += input.len() as u64;
        Ok(Response::new(
            stream::iter(transfer::split(input).map(Ok)).boxed(),
        ))
    }

    async fn deliver(
        &self,
        request: Request<Streaming<Delivery>>,
    ) -> Result<Response<Self::DeliverStream>, Status> {
        let mut parts = request.into_inner();
        let first = parts.message().await?;
        let Some((header, first)) = first.and_then(|first| first.header.zip(first.chunk)) else {
            return Err(Status::invalid_argument("a delivery opens with a header"));
        };
        transfer::check_size(first.size)?;
        let share = first.size.min(RESULT_BYTES.into()) as u32;
        let memory = self.result_memory.clone().acquire_many_owned(share).await;
        let (memory, events) = (memory.expect("it is never closed"), self.events.clone());
        let receipt = async move {
            let rest = parts.map_ok(|part| part.chunk.unwrap_or_default());
            let chunks = transfer::Receiver::new(stream::iter([Ok(first)]).chain(rest));
            let (result, (receipt, stored)) = (chunks.gather().await?, oneshot::channel());
            let _ = events.send(Event::Delivered(Delivered {
                header,
                result,
                memory,
                receipt,
            }));
            let receipt = stored.await.map(|()| Receipt {});
            receipt.map_err(|_| Status::unavailable("the result was not stored"))
        };
        Ok(Response::new(stream::once(receipt).boxed()))
    }
}

fn admit(first: Option<Report>) -> Result<Hello, Status> {
    let Some(report::Kind::Hello(hello)) = first.and_then(|report| report.kind) else {
        return Err(Status::invalid_argument("a connection opens with Hello"));
    };
    if hello.version != VERSION {
        let reason = format!(
            "incompatible version: the worker is psrsm {} and the coordinator {VERSION}; \
             install the same release on both",
            hello.version
        );
        tracing::warn!("refused worker {}: {reason}", hello.name);
        return Err(Status::failed_precondition(reason));
    }
    if !(1..=MAX_CORES).contains(&hello.cores) {
        return Err(Status::failed_precondition(format!(
            "a worker needs 1 to {MAX_CORES} threads"
        )));
    }
    Ok(hello)
}
