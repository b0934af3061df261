//! Progress of a long job: a bar on a terminal, an occasional plain line in a log.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static INTERACTIVE: AtomicBool = AtomicBool::new(false);

const STEPS: u64 = 10_000;
const FIRST_LINE_AFTER: Duration = Duration::from_secs(5);
/// A job that will outlast that says so at once.
const EARLY: Duration = Duration::from_millis(500);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Shows nothing before the first update, and leaves the screen when dropped.
/// Any thread may update it.
pub struct Progress {
    label: String,
    started: Instant,
    /// The first share that was done, and when. The time before it went into reading and loading.
    first: OnceLock<(Instant, f64)>,
    bar: Option<ProgressBar>,
    next_line: Mutex<Duration>,
}

impl Progress {
    /// `label` says what is going on, such as "training".
    pub fn new(label: &str) -> Self {
        let bar = INTERACTIVE.load(Relaxed).then(|| {
            let style = ProgressStyle::with_template("{prefix} {bar:20} {percent:>3}% {wide_msg}")
                .expect("the template is valid");
            BARS.add(
                ProgressBar::new(STEPS)
                    .with_style(style)
                    .with_prefix(label.to_owned()),
            )
        });
        Self {
            label: label.to_owned(),
            started: Instant::now(),
            first: OnceLock::new(),
            bar,
            next_line: Mutex::new(FIRST_LINE_AFTER),
        }
    }

    /// For a job of like items, such as `count(3, 10, "chains")`.
    pub fn count(&self, done: usize, total: usize, items: &str) {
        self.extrapolate(
            done as f64 / total.max(1) as f64,
            &format!("{done}/{total} {items}"),
        );
    }

    fn extrapolate(&self, fraction: f64, detail: &str) {
        if fraction > 0.0 {
            self.first.get_or_init(|| (Instant::now(), fraction));
        }
        let left = self.first.get().and_then(|(when, before)| {
            let since = Some(when.elapsed()).filter(|since| *since >= EARLY)?;
            let seconds = since.as_secs_f64() * (1.0 - fraction) / (fraction - before);
            Duration::try_from_secs_f64(seconds).ok()
        });
        self.set(fraction, detail, left);
    }

    /// For a job that knows its own share done and time left.
    pub fn set(&self, fraction: f64, detail: &str, left: Option<Duration>) {
        let detail = || match left {
            Some(left) => format!("{detail}, {} left", duration(left)),
            None => detail.to_owned(),
        };
        if let Some(bar) = &self.bar {
            bar.set_message(detail());
            bar.set_position((fraction * STEPS as f64) as u64);
        } else if self.line_is_due(left) {
            tracing::info!(
                "{}: {:.0}%, {}",
                self.label,
                (fraction * 100.0).floor(),
                detail()
            );
        }
    }

    /// Lines thin out as the job ages, so that a night's log stays readable.
    fn line_is_due(&self, left: Option<Duration>) -> bool {
        let elapsed = self.started.elapsed();
        let mut next = self.next_line.lock().expect("no holder panics");
        let is_long = *next == FIRST_LINE_AFTER && left.is_some_and(|left| left > FIRST_LINE_AFTER);
        let due = elapsed >= *next || (is_long && elapsed >= EARLY);
        if due {
            *next = elapsed + (elapsed / 4).clamp(FIRST_LINE_AFTER, LONGEST_SILENCE);
        }
        due
    }
}

impl base::Monitor for Progress {
    fn progress(&self, fraction: f64) {
        self.extrapolate(
            fraction,
            &format!("{} so far", duration(self.started.elapsed())),
        );
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            BARS.remove(bar);
        }
    }
}

/// Says that a person is watching stderr.
pub fn draw_bars() {
    INTERACTIVE.store(true, Relaxed);
}

/// Runs `write` with the bars off the screen.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    BARS.suspend(write)
}

/// A duration as people say it: "0.8 s", "42 s", "3 min 5 s", "2 h 10 min".
pub fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        0..10 => format!("{:.1} s", duration.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds} s"),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
