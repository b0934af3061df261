//! The `psrsm` binary: arguments, progress and exit codes. Each command has a file.

mod completions;
mod logging;
#[allow(dead_code)]
mod progress;

use std::io;
use std::os::fd::AsFd;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// Trains and serves protein secondary structure predictors.
#[derive(Parser)]
#[command(name = "psrsm", version, max_term_width = 100)]
#[command(after_help = "Example:
  psrsm train corpus.jsonl.gz -o model.psrsm
  psrsm predict -m model.psrsm query.pssm")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Args,
}

#[derive(Subcommand)]
enum Command {
    Completions(completions::Args),
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Completions(args) => completions::run(args),
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::start(cli.logging);
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Whether the reader of our output left early, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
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
