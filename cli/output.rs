//! What commands that print text or JSON have in common.

use std::io::{self, Write};
use std::os::fd::AsFd;

use anyhow::Result;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?)
}

pub fn print(value: &(impl serde::Serialize + std::fmt::Display), json: bool) -> Result<()> {
    match json {
        true => print_json(value),
        false => Ok(write!(io::stdout(), "{value}")?),
    }
}

/// Whether the reader of our output left early, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let broken = error.chain().any(|cause| {
        let plain = cause.downcast_ref().map(io::Error::kind);
        let kind = plain.or_else(|| cause.downcast_ref::<serde_json::Error>()?.io_error_kind());
        kind == Some(io::ErrorKind::BrokenPipe)
    });
    // A broken pipe to a tool or a peer is a failure, so ask whether it was stdout's.
    let stdout = io::stdout();
    let mut watched = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
    broken && poll(&mut watched, PollTimeout::ZERO) == Ok(1)
}
