//! The workers of a run by name and by connection, which the scheduler need not know.

use std::collections::BTreeMap;

use base::Digest;
use proto::training::order;
use tonic::Status;

use crate::events::{ConnectionId, Orders};
use crate::scheduler::WorkerId;

#[derive(Default)]
pub struct Connections {
    open: BTreeMap<WorkerId, (ConnectionId, Orders)>,
    names: BTreeMap<WorkerId, String>,
}

impl Connections {
    /// Ends the worker's earlier connection, of whose death we may not have heard.
    pub fn open(&mut self, connection: ConnectionId, name: String, orders: Orders) {
        self.close(connection.worker, "replaced by a new connection");
        self.open.insert(connection.worker, (connection, orders));
        self.names.insert(connection.worker, name);
    }

    pub fn is_open(&self, connection: ConnectionId) -> bool {
        self.open
            .get(&connection.worker)
            .is_some_and(|(open, _)| *open == connection)
    }

    pub fn close(&mut self, worker: WorkerId, reason: &str) {
        if let Some((_, orders)) = self.open.remove(&worker) {
            let _ = orders.send(Err(Status::aborted(reason)));
        }
    }

    /// If the connection has broken, an event says so soon.
    pub fn send(&self, worker: WorkerId, order: order::Kind) {
        if let Some((_, orders)) = self.open.get(&worker) {
            let _ = orders.send(Ok(order.into()));
        }
    }

    pub fn name(&self, worker: WorkerId) -> &str {
        self.names.get(&worker).map_or("unknown", String::as_str)
    }

    /// An id for the worker that a stored result names.
    pub fn recall(&mut self, name: String) -> WorkerId {
        let worker = WorkerId(u64::from_le_bytes(
            Digest::of(name.as_bytes()).0.as_chunks().0[0],
        ));
        self.names.insert(worker, name);
        worker
    }
}
