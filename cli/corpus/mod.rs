mod build;
mod filter;
mod output;
mod read;
mod split;
mod stats;

use anyhow::Result;

/// Build, describe, filter and split corpora
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm corpus build snapshot/ --blast-db uniref90 -o all.jsonl.gz
  psrsm corpus split all.jsonl.gz --train train.jsonl.gz --test test.jsonl.gz")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Build(build::Args),
    Stats(stats::Args),
    Filter(filter::Args),
    Split(split::Args),
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Build(args) => build::run(args),
        Command::Stats(args) => stats::run(args),
        Command::Filter(args) => filter::run(args),
        Command::Split(args) => split::run(args),
    }
}
