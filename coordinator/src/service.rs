//! The gRPC service. It decides nothing: it turns calls into events for the batch at hand.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock, mpsc};
use std::time::Duration;

use anyhow::Result;
use base::Digest;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use proto::training::coordinator_server::{Coordinator, CoordinatorServer};
use proto::training::{
    self, Chunk, Delivery, Finished, Hello, Key, Label, Order, Receipt, Report, VERSION,
    WINDOW_BYTES, Welcome, order, report,
};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::{oneshot, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};

use crate::batch::Checked;
use crate::board::Board;
use crate::scheduler::WorkerId;
use base::Store;

/// Also frees the sockets of workers that vanished.
const PING_INTERVAL: Duration = Duration::from_secs(60);
const MAX_CORES: u32 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub struct ConnectionId {
    pub worker: WorkerId,
    serial: u64,
}

pub type Orders = UnboundedSender<Result<Order, Status>>;

pub enum Event {
    Joined {
        connection: ConnectionId,
        hello: Hello,
        orders: Orders,
    },
    Reported {
        connection: ConnectionId,
        report: report::Kind,
    },
    Closed {
        connection: ConnectionId,
    },
    /// Dropping `receipt` tells the worker to keep the result.
    Delivered {
        label: Label,
        result: Bytes,
        receipt: oneshot::Sender<()>,
    },
    Checked(Checked),
    /// Look at the board: the run is cancelled.
    Wake,
}

/// The last word to every worker.
#[derive(Clone)]
pub enum Farewell {
    Finished { model: Option<Digest> },
    Failed(String),
}

/// What tasks may ask for: bytes that the run offers, and the results of earlier tasks.
pub struct Inputs {
    offered: RwLock<BTreeMap<Digest, Bytes>>,
    pub results: Store,
}

impl Inputs {
    pub fn new(results: Store) -> Self {
        Self {
            offered: RwLock::default(),
            results,
        }
    }

    pub fn offer(&self, inputs: impl IntoIterator<Item = (Digest, Bytes)>) {
        self.offered
            .write()
            .expect("no holder panics")
            .extend(inputs);
    }

    pub fn withdraw(&self, key: Digest) {
        self.offered.write().expect("no holder panics").remove(&key);
    }

    pub fn get(&self, key: Digest) -> Result<Bytes> {
        let offered = self
            .offered
            .read()
            .expect("no holder panics")
            .get(&key)
            .cloned();
        offered.map_or_else(|| Ok(self.results.get(key)?.result), Ok)
    }
}

pub struct Service {
    pub events: mpsc::Sender<Event>,
    pub inputs: Arc<Inputs>,
    pub board: Arc<Board>,
    /// Each connection holds a receiver, so this also tells when all have ended.
    pub farewell: watch::Sender<Option<Farewell>>,
    pub heartbeat: Duration,
    pub connections: AtomicU64,
    pub model_wanted: Arc<AtomicBool>,
}

impl Service {
    /// On the current runtime, for as long as that lives.
    pub fn start(self, incoming: TcpIncoming, credentials: &proto::Credentials) -> Result<()> {
        let (_, health) = tonic_health::server::health_reporter();
        let server = Server::builder()
            .tls_config(credentials.server())?
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .http2_keepalive_interval(Some(PING_INTERVAL))
            .add_service(health)
            .add_service(CoordinatorServer::new(self));
        tokio::spawn(server.serve_with_incoming(incoming));
        Ok(())
    }
}

#[tonic::async_trait]
impl Coordinator for Service {
    type JoinStream = UnboundedReceiverStream<Result<Order, Status>>;
    type FetchStream = BoxStream<'static, Result<Chunk, Status>>;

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
        let (events, farewell) = (self.events.clone(), self.farewell.subscribe());
        let last_word = say_farewell(farewell, orders.clone(), hello.wants_model);
        self.model_wanted.fetch_or(hello.wants_model, Relaxed);
        let _ = events.send(Event::Joined {
            connection,
            hello,
            orders: orders.clone(),
        });
        tokio::spawn(async move {
            let forward = async {
                while let Ok(Some(Report { kind: Some(report) })) = reports.message().await {
                    let leaving = matches!(report, report::Kind::Leave(_));
                    let _ = events.send(Event::Reported { connection, report });
                    if leaving {
                        let _ = orders.send(Err(Status::aborted("goodbye")));
                    }
                }
            };
            tokio::select! {
                () = forward => {}
                () = last_word => {}
                () = orders.closed() => {}
            }
            let _ = events.send(Event::Closed { connection });
        });
        Ok(Response::new(UnboundedReceiverStream::new(outbox)))
    }

    async fn fetch(&self, request: Request<Key>) -> Result<Response<Self::FetchStream>, Status> {
        let (key, inputs) = (training::digest(request.into_inner())?, self.inputs.clone());
        let input = tokio::task::spawn_blocking(move || inputs.get(key)).await;
        let input = input.unwrap_or_else(|error| Err(error.into()));
        let input = input.map_err(|error| Status::not_found(format!("{error:#}")))?;
        self.board.status().sent_bytes += input.len() as u64;
        Ok(Response::new(
            stream::iter(training::split(input).map(Ok)).boxed(),
        ))
    }

    async fn deliver(
        &self,
        request: Request<Streaming<Delivery>>,
    ) -> Result<Response<Receipt>, Status> {
        let mut label = None;
        let chunks = request.into_inner().map_ok(|part| {
            label = label.take().or(part.label);
            part.chunk.unwrap_or_default()
        });
        let result = training::gather(chunks).await?;
        let label = label.ok_or_else(|| Status::invalid_argument("a delivery needs a label"))?;
        let (receipt, stored) = oneshot::channel();
        let _ = self.events.send(Event::Delivered {
            label,
            result,
            receipt,
        });
        stored
            .await
            .map_err(|_| Status::unavailable("the result was not stored"))?;
        Ok(Response::new(Receipt {}))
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

/// Never returns: it is the worker that hangs up, once it has what it wants.
async fn say_farewell(
    mut farewell: watch::Receiver<Option<Farewell>>,
    orders: Orders,
    wants_model: bool,
) {
    let said = farewell
        .wait_for(Option::is_some)
        .await
        .ok()
        .and_then(|said| said.clone());
    let order = said.map(|said| match said {
        Farewell::Failed(cause) => order::Kind::Failed(cause),
        Farewell::Finished { model } => order::Kind::Finished(Finished {
            model: model.filter(|_| wants_model).map(Key::from),
        }),
    });
    if let Some(order) = order {
        let _ = orders.send(Ok(order.into()));
    }
    std::future::pending().await
}
