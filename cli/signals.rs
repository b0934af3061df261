//! Being asked to stop.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{mem, process, ptr, thread};

use anyhow::Result;
use nix::libc;
use nix::sys::signal::{self, SigHandler, Signal};
use tokio::signal::unix::{SignalKind, signal as listen};

/// What terminals, batch systems and limits on time send to end a process.
const FATAL: [Signal; 8] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
    Signal::SIGALRM,
    Signal::SIGXCPU,
];

/// Whether the command ends in its own time after SIGINT or SIGTERM.
static STOPS_ITSELF: AtomicBool = AtomicBool::new(false);

/// The error of a command that was stopped before its end.
#[derive(Debug, thiserror::Error)]
#[error("stopped by {name}; the same command resumes the run")]
pub struct Stopped {
    name: &'static str,
    /// As a shell reports a process that the signal killed.
    pub exit_code: u8,
}

/// From now on a signal ends the process only after its children and temporary files are gone.
pub fn clean_up_on_arrival(stops_itself: bool) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let context = runtime.enter();
    for signal in FATAL {
        let is_request = matches!(signal, Signal::SIGINT | Signal::SIGTERM);
        if is_ignored(signal) || stops_itself && is_request {
            continue;
        }
        let mut arrivals = listen(SignalKind::from_raw(signal as i32))?;
        runtime.spawn(async move {
            arrivals.recv().await;
            if !is_request || !STOPS_ITSELF.load(SeqCst) {
                base::cleanup::before_exit();
                die_of(signal);
            }
        });
    }
    drop(context);
    thread::Builder::new().spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(())
}

/// Completes on SIGINT or SIGTERM, which no longer end the process. Needs a tokio runtime.
pub async fn stop() -> anyhow::Error {
    let arrival = async || -> Result<Signal> {
        let mut interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        STOPS_ITSELF.store(true, SeqCst);
        tokio::select! {
            _ = interrupt.recv() => Ok(Signal::SIGINT),
            _ = terminate.recv() => Ok(Signal::SIGTERM),
        }
    };
    match arrival().await {
        Ok(signal) => anyhow::Error::new(Stopped {
            name: signal.as_str(),
            exit_code: 128 + signal as u8,
        }),
        Err(error) => error.context("cannot listen for signals"),
    }
}

/// As `nohup` arranges for SIGHUP, and a script's `&` for SIGINT.
#[allow(unsafe_code)]
fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and a null new action changes nothing.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal as i32, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// A shell leaves its loop only if the signal itself ended the command.
#[allow(unsafe_code)]
fn die_of(signal: Signal) -> ! {
    // SAFETY: the default action runs no code of ours.
    let _ = unsafe { signal::signal(signal, SigHandler::SigDfl) };
    let _ = signal::raise(signal);
    // The first process of a container is immune to default actions.
    process::exit(128 + signal as i32)
}
