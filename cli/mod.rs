//! The `psrsm` command: arguments, progress and exit codes. Each command has a file.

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
mod verify;
mod worker;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};
use nix::sys::signal::{SigSet, Signal};

/// Predicts protein secondary structure, and trains and serves such predictors.
#[derive(Parser)]
#[command(name = "psrsm", bin_name = "psrsm", version, max_term_width = 100)]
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
    Verify(verify::Args),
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
        Command::Verify(args) => verify::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Share(args) => share::run(args),
        Command::Export(args) => export::run(args),
        Command::Class(args) => class::run(args),
        Command::Completions(args) => completions::run(args, Cli::command()),
    }
}

/// Runs the command, and returns its exit code. The process must then end. `itself` starts another
/// such process, if this executable alone does not.
pub fn main(arguments: Vec<OsString>, itself: Option<Vec<OsString>>) -> u8 {
    let cli = Cli::parse_from(arguments);
    if let Some(words) = itself {
        cluster_flags::ITSELF.get_or_init(|| words);
    }
    logging::start(cli.logging);
    // A write past `ulimit -f` should fail with a message, as on a full disk, not dump core.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    // A server that is told to stop first answers the requests under way.
    let stops_itself = matches!(cli.command, Command::Serve(_));
    let outcome = signals::clean_up_on_arrival(stops_itself).and_then(|()| run(cli.command));
    base::cleanup::before_exit();
    match outcome {
        Ok(()) => 0,
        Err(error) if output::is_closed_pipe(&error) => 0,
        Err(error) => {
            tracing::error!("{error:#}");
            let stopped = error.downcast_ref::<signals::Stopped>();
            stopped.map_or(1, |stopped| stopped.exit_code)
        }
    }
}
