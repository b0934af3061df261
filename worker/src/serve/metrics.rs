//! Prometheus metrics.

use std::time::Instant;

use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::refusal::Refusal;

#[derive(Clone, Copy)]
pub enum Protocol {
    Http,
    Grpc,
}

/// What the queue reports.
#[derive(Clone, Default)]
pub struct Work {
    pub residues: Counter,
    pub rounds: Counter,
    pub cancelled: Counter,
    pub queued: Gauge,
}

pub struct Metrics {
    pub work: Work,
    pub reloads: Counter,
    pub failed_reloads: Counter,
    requests: Family<[(&'static str, String); 2], Counter>,
    seconds: Histogram,
    under_way: Gauge,
    registry: Registry,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            work: Work::default(),
            reloads: Counter::default(),
            failed_reloads: Counter::default(),
            requests: Family::default(),
            seconds: Histogram::new(exponential_buckets(0.005, 2.0, 16)),
            under_way: Gauge::default(),
            registry: Registry::with_prefix("psrsm_serve"),
        };
        let (registry, work) = (&mut metrics.registry, &metrics.work);
        for (name, help, counter) in [
            ("residues", "Residues voted on", &work.residues),
            ("rounds", "Batches given to the members", &work.rounds),
            ("cancelled", "Requests whose client left", &work.cancelled),
            ("reloads", "New models taken up", &metrics.reloads),
            (
                "failed_reloads",
                "New models refused",
                &metrics.failed_reloads,
            ),
        ] {
            registry.register(name, help, counter.clone());
        }
        for (name, help, gauge) in [
            ("queued_residues", "Residues yet to predict", &work.queued),
            (
                "requests_under_way",
                "Requests and streams",
                &metrics.under_way,
            ),
        ] {
            registry.register(name, help, gauge.clone());
        }
        let help = "Predictions and refusals, by protocol and code";
        registry.register("requests", help, metrics.requests.clone());
        let help = "Time to answer a prediction";
        registry.register("request_seconds", help, metrics.seconds.clone());
        metrics
    }

    /// Counts and times a prediction.
    pub async fn watch<T>(
        &self,
        protocol: Protocol,
        prediction: impl Future<Output = Result<T, Refusal>>,
    ) -> Result<T, Refusal> {
        let started = Instant::now();
        let outcome = prediction.await;
        match &outcome {
            Ok(_) => {
                self.seconds.observe(started.elapsed().as_secs_f64());
                self.count(protocol, (axum::http::StatusCode::OK, tonic::Code::Ok));
            }
            Err(refusal) => self.refused(protocol, refusal),
        }
        outcome
    }

    pub fn refused(&self, protocol: Protocol, refusal: &Refusal) {
        self.count(protocol, refusal.codes());
    }

    fn count(&self, protocol: Protocol, (http, grpc): (axum::http::StatusCode, tonic::Code)) {
        let (protocol, code) = match protocol {
            Protocol::Http => ("http", http.as_str().into()),
            Protocol::Grpc => ("grpc", format!("{grpc:?}")),
        };
        let labels = [("protocol", protocol.into()), ("code", code)];
        self.requests.get_or_create(&labels).inc();
    }

    pub fn text(&self, requests_under_way: usize) -> String {
        self.under_way.set(requests_under_way as i64);
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string always takes more");
        text
    }
}
