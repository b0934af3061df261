//! What happens around a batch of tasks, as its loop learns of it.

use base::Digest;
use bytes::Bytes;
use proto::training::{Header, Hello, Order, report};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tonic::Status;

use crate::scheduler::{TaskId, WorkerId};

pub enum Event {
    Joined(ConnectionId, Hello, Orders),
    Reported(ConnectionId, report::Kind),
    Closed(ConnectionId),
    Delivered(Delivered),
    Checked(Checked),
    Cancelled,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ConnectionId {
    pub worker: WorkerId,
    pub serial: u64,
}

pub type Orders = UnboundedSender<Result<Order, Status>>;

pub struct Delivered {
    pub header: Header,
    pub result: Bytes,
    /// The result's share of the memory for those that wait to be stored.
    pub memory: OwnedSemaphorePermit,
    /// Dropping it tells the worker to keep the result.
    pub receipt: oneshot::Sender<()>,
}

pub struct Checked {
    pub task: TaskId,
    pub header: Header,
    pub seconds: f64,
    /// The result's hash. The outer error is the disk's, the inner one the worker's.
    pub outcome: std::io::Result<anyhow::Result<Digest>>,
}
