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
    let mut gauge = |name, help, count: usize| {
        registry.register(name, help, ConstGauge::new(count as i64));
    };
    let tasks = status.tasks;
    gauge("tasks", "Tasks of the current phase", tasks.total);
    gauge("tasks_done", "Tasks with a stored result", tasks.done);
    gauge("tasks_running", "Tasks that a worker holds", tasks.running);
    gauge("tasks_waiting", "Tasks without a worker", tasks.waiting);
    gauge("workers", "Connected workers", status.workers.len());
    gauge("cores", "Cores of the connected workers", cores);
    gauge("cores_busy", "Cores that have a task", busy);
    if let Some(share) = status.progress {
        let help = "Share of the current phase that is done";
        registry.register("progress_ratio", help, ConstGauge::new(share));
    }
    if let Some(seconds) = status.seconds_left {
        let help = "Estimated time to the end of the current phase";
        registry.register("time_left_seconds", help, ConstGauge::new(seconds));
    }
    let mut counter = |name, count, help| registry.register(name, help, ConstCounter::new(count));
    let help = "Attempts that failed or gave a bad result";
    counter("failed_attempts", status.failed_attempts, help);
    let help = "Connections that broke or whose lease ran out";
    counter("lost_workers", status.lost_workers, help);
    let help = "Bytes of inputs that workers asked for";
    counter("sent_bytes", status.sent_bytes, help);
    let mut text = String::new();
    encode(&mut text, &registry).expect("a string takes any text");
    text
}
