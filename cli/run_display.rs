//! A coordinator's estimates and progress, for people.

use std::sync::Mutex;
use std::time::Duration;

use coordinator::status::{State, Status};
use coordinator::{Estimate, Observer};

use crate::cli::progress::{Progress, duration};

/// The current phase and its bar.
#[derive(Default)]
pub struct RunDisplay(Mutex<Option<(String, Progress)>>);

impl Observer for RunDisplay {
    fn estimate(&self, estimate: &Estimate) {
        tracing::info!("{}", describe(estimate));
    }

    fn status(&self, status: &Status) {
        let mut shown = self.0.lock().expect("no holder panics");
        shown.take_if(|(phase, _)| *phase != status.phase || status.state != State::Running);
        let (Some(fraction), State::Running) = (status.progress, status.state) else {
            return;
        };
        let (_, progress) =
            shown.get_or_insert_with(|| (status.phase.clone(), Progress::new(&status.phase)));
        if status.tasks.done == status.tasks.total {
            // A step of the coordinator's own.
            return base::Monitor::progress(progress, fraction);
        }
        let detail = format!(
            "{}/{} tasks, {}",
            status.tasks.done,
            status.tasks.total,
            count(status.workers.len(), "worker")
        );
        progress.set(
            fraction,
            &detail,
            status.seconds_left.map(Duration::from_secs_f64),
        );
    }
}

pub fn describe(estimate: &Estimate) -> String {
    let Estimate {
        tasks,
        reused,
        cores,
        ..
    } = *estimate;
    let tasks = match reused {
        0 => count(tasks, "task"),
        _ if reused == tasks => return format!("reusing all {reused} finished tasks"),
        _ => format!(
            "{} (reusing {reused} finished)",
            count(tasks - reused, "task")
        ),
    };
    let (time, workers) = match estimate.seconds {
        Some(wall) => (
            format!("{} on {}", seconds(wall), count(cores, "core")),
            format!("{} for the workers, ", megabytes(estimate.worker_bytes)),
        ),
        None => (
            format!("{} on one core", seconds(estimate.core_seconds)),
            String::new(),
        ),
    };
    format!(
        "estimate for {tasks}: {time}; memory: {} for the largest task, {workers}{} for the coordinator",
        megabytes(estimate.task_bytes),
        megabytes(estimate.coordinator_bytes)
    )
}

pub fn seconds(seconds: f64) -> String {
    duration(Duration::try_from_secs_f64(seconds).unwrap_or_default())
}

pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}

pub fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
