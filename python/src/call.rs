//! Running a library call without the GIL, while Python still hears Ctrl-C and the log.

use std::cell::Cell;
use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use psrsm::Monitor;
use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyUserWarning};
use pyo3::prelude::*;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

create_exception!(
    psrsm,
    Error,
    PyException,
    "What the command would print after `error:`."
);
create_exception!(
    psrsm,
    InputWarning,
    PyUserWarning,
    "What the command would print after `warning:`."
);

const POLL: Duration = Duration::from_millis(50);
/// How long Ctrl-C waits for the call to let go of its files. A download goes on in the background.
const STOPPING: Duration = Duration::from_secs(2);

/// Whether it is a warning, its crate, and its text.
type Line = (bool, &'static str, String);

/// Lines that wait for the GIL, each with its call if that is known.
static LOG: Mutex<Vec<(Option<u64>, Line)>> = Mutex::new(Vec::new());
static CALLS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The call whose pool this thread is of.
    static CALL: Cell<Option<u64>> = const { Cell::new(None) };
}

#[derive(Default)]
struct Interrupted(AtomicBool);

impl Monitor for Interrupted {
    fn cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Each call has a pool of its own, because a global one would hang in a forked process.
pub fn call<T: Send + 'static>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&dyn Monitor) -> psrsm::Result<T> + Send + 'static,
) -> PyResult<T> {
    static LISTEN: Once = Once::new();
    LISTEN.call_once(|| {
        drop(
            tracing_subscriber::registry()
                .with(Log.with_filter(LevelFilter::INFO))
                .try_init(),
        )
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
    let number = CALLS.fetch_add(1, Relaxed);
    let pool = pool.start_handler(move |_| CALL.set(Some(number)));
    // Without a handler, a panic would end the interpreter.
    let pool = pool.panic_handler(drop).build().map_err(error)?;
    let ((sender, receiver), interrupted) = (mpsc::channel(), Arc::<Interrupted>::default());
    let (receiver, monitor) = (Mutex::new(receiver), interrupted.clone());
    pool.spawn(move || drop(sender.send(work(&*monitor))));
    let wait = |time| {
        py.detach(|| {
            receiver
                .lock()
                .expect("no holder panics")
                .recv_timeout(time)
        })
    };
    loop {
        let outcome = wait(POLL);
        if let Err(interruption) = py.check_signals().and_then(|()| pass_on_log(py, number)) {
            interrupted.0.store(true, Relaxed);
            let _ = wait(STOPPING);
            return Err(interruption);
        }
        match outcome {
            Ok(outcome) => return outcome.map_err(error),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(error("psrsm failed; stderr has the cause"));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

pub fn error(cause: impl fmt::Display) -> PyErr {
    Error::new_err(format!("{cause:#}"))
}

fn pass_on_log(py: Python, call: u64) -> PyResult<()> {
    let is_ours = |(own, _): &mut (Option<u64>, Line)| own.is_none_or(|own| own == call);
    let lines = Vec::from_iter(
        LOG.lock()
            .expect("no holder panics")
            .extract_if(.., is_ours),
    );
    for (_, line) in lines {
        py.import("psrsm._log")?.call_method1("log", line)?;
    }
    Ok(())
}

struct Log;

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let (mut text, about) = (String::new(), event.metadata());
        event.record(&mut |_: &_, value: &dyn fmt::Debug| _ = write!(text, "{value:?}"));
        let line = (*about.level() <= Level::WARN, about.target(), text);
        LOG.lock()
            .expect("no holder panics")
            .push((CALL.get(), line));
    }
}
