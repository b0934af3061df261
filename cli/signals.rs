//! Being asked to stop.

use tokio::signal::unix::{SignalKind, signal};

/// The error of a command that was stopped before its end.
#[derive(Debug, thiserror::Error)]
#[error("stopped by {name}; the same command resumes the run")]
pub struct Stopped {
    name: &'static str,
    /// As a shell reports a process that the signal killed.
    pub exit_code: u8,
}

/// Completes on SIGINT or SIGTERM. Needs a tokio runtime.
pub async fn stop() -> anyhow::Error {
    let arrival = async |kind: SignalKind, name| match signal(kind) {
        Ok(mut arrivals) => {
            arrivals.recv().await;
            Stopped {
                name,
                exit_code: 128 + kind.as_raw_value() as u8,
            }
            .into()
        }
        Err(error) => anyhow::Error::new(error).context(format!("cannot listen for {name}")),
    };
    tokio::select! {
        error = arrival(SignalKind::interrupt(), "SIGINT") => error,
        error = arrival(SignalKind::terminate(), "SIGTERM") => error,
    }
}
