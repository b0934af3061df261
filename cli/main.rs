//! The `psrsm` binary: arguments, progress and exit codes. Each command has a file.

mod access;
mod assemble;
mod class;
mod cluster_flags;
mod completions;
mod corpus;
mod evaluate;
mod export;
mod inspect;
mod logging;
mod model_flags;
mod output;
mod plan;
mod predict;
mod progress;
mod prune;
mod recipe_flags;
mod run_display;
mod serve;
mod share;
mod signals;
mod sources;
mod status;
mod task;
mod train;
mod tune;
mod worker;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use nix::sys::signal::{SigSet, Signal};

/// Trains and serves protein secondary structure predictors.
#[derive(Parser)]
#[command(name = "psrsm", version, max_term_width = 100)]
#[command(after_help = "Examples:
  psrsm predict proteins.fasta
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
    Corpus(corpus::Args),
    Train(train::Args),
    Tune(tune::Args),
    Worker(worker::Args),
    Status(status::Args),
    Access(access::Args),
    Plan(plan::Args),
    Task(task::Args),
    Assemble(assemble::Args),
    Prune(prune::Args),
    Predict(predict::Args),
    Evaluate(evaluate::Args),
    Serve(serve::Args),
    Inspect(inspect::Args),
    Share(share::Args),
    Export(export::Args),
    Class(class::Args),
    Completions(completions::Args),
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Corpus(args) => corpus::run(args),
        Command::Train(args) => train::run(args),
        Command::Tune(args) => tune::run(args),
        Command::Worker(args) => worker::run(args),
        Command::Status(args) => status::run(args),
        Command::Access(args) => access::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Task(args) => task::run(args),
        Command::Assemble(args) => assemble::run(args),
        Command::Prune(args) => prune::run(args),
        Command::Predict(args) => predict::run(args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Share(args) => share::run(args),
        Command::Export(args) => export::run(args),
        Command::Class(args) => class::run(args),
        Command::Completions(args) => completions::run(args, Cli::command()),
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::start(cli.logging);
    // A write past `ulimit -f` should fail with a message, as on a full disk, not dump core.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    // A server that is told to stop first answers the requests under way.
    let stops_itself = matches!(cli.command, Command::Serve(_));
    let outcome = signals::clean_up_on_arrival(stops_itself).and_then(|()| run(cli.command));
    base::cleanup::before_exit();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            let stopped = error.downcast_ref::<signals::Stopped>();
            stopped.map_or(ExitCode::FAILURE, |stopped| stopped.exit_code.into())
        }
    }
}
