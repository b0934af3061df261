//! What tasks may ask for: bytes that the run offers, and the results of earlier tasks.

use std::sync::Mutex;

use anyhow::Result;
use base::{Digest, Store};
use bytes::Bytes;
use pipeline::Offered;

pub struct Inputs {
    offered: Mutex<Offered>,
    pub results: Store,
}

impl Inputs {
    pub fn new(results: Store) -> Self {
        let offered = Mutex::default();
        Self { offered, results }
    }

    /// In place of the last offer.
    pub fn offer(&self, inputs: Offered) {
        *self.offered.lock().expect("no holder panics") = inputs;
    }

    /// A result is mapped, so that many workers can fetch large ones at once.
    pub fn get(&self, key: Digest) -> Result<Bytes> {
        let offered = self
            .offered
            .lock()
            .expect("no holder panics")
            .get(&key)
            .cloned();
        offered.map_or_else(|| Ok(self.results.map(key)?.result), Ok)
    }
}
