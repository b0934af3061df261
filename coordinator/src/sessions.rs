//! The workers of a run by name and by connection, which the scheduler need not know.

use std::collections::BTreeMap;

use ensemble::Digest;
use proto::training::order;
use tonic::Status;

use crate::scheduler::WorkerId;
use crate::service::{Orders, SessionId};

#[derive(Default)]
pub struct Sessions {
    open: BTreeMap<WorkerId, (SessionId, Orders)>,
    names: BTreeMap<WorkerId, String>,
}

impl Sessions {
    /// Ends the worker's earlier session, of whose death we may not have heard.
    pub fn open(&mut self, session: SessionId, name: String, orders: Orders) {
        self.close(session.worker, "replaced by a new session");
        self.open.insert(session.worker, (session, orders));
        self.names.insert(session.worker, name);
    }

    pub fn is_open(&self, session: SessionId) -> bool {
        self.open
            .get(&session.worker)
            .is_some_and(|(open, _)| *open == session)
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
