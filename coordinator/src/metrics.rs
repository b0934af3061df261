//! A run's status for Prometheus.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::publisher::Publisher;
use crate::status::Status;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn page(publisher: Arc<Publisher>) -> Router {
    Router::new().route(
        "/metrics",
        get(async move || ([(CONTENT_TYPE, OPEN_METRICS)], render(&publisher.status()))),
    )
}

fn render(status: &Status) -> String {
    let mut registry = Registry::with_prefix("psrsm");
    let cores = status.workers.iter().map(|worker| worker.cores).sum();
    let busy = status
        .workers
        .iter()
        .flat_map(|worker| &worker.tasks)
        .map(|task| task.threads)
        .sum();
    for (name, help, count) in [
        ("tasks", "Tasks of the current phase", status.tasks.total),
        (
            "tasks_done",
            "Tasks with a stored result",
            status.tasks.done,
        ),
        (
            "tasks_running",
            "Tasks that a worker holds",
            status.tasks.running,
        ),
        (
            "tasks_waiting",
            "Tasks that wait for a worker",
            status.tasks.waiting,
        ),
        ("workers", "Connected workers", status.workers.len()),
        ("cores", "Cores of the connected workers", cores),
        ("cores_busy", "Cores that have a task", busy),
    ] {
        registry.register(name, help, ConstGauge::new(count as i64));
    }
    for (name, help, value) in [
        (
            "progress_ratio",
            "Share of the current phase that is done",
            status.progress,
        ),
        (
            "time_left_seconds",
            "Estimated time to the end of the current phase",
            status.seconds_left,
        ),
    ] {
        if let Some(value) = value {
            registry.register(name, help, ConstGauge::new(value));
        }
    }
    for (name, help, count) in [
        (
            "failed_attempts",
            "Attempts that failed or gave a bad result",
            status.failed_attempts,
        ),
        (
            "lost_workers",
            "Connections that broke or whose lease ran out",
            status.lost_workers,
        ),
        (
            "sent_bytes",
            "Bytes of inputs that workers asked for",
            status.sent_bytes,
        ),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
    let mut text = String::new();
    encode(&mut text, &registry).expect("a string takes any text");
    text
}
