mod build;
mod filter;
mod split;
mod stats;

use std::path::PathBuf;

use anyhow::Result;
use protein::Chain;
use protein::corpus::Reader;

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

fn read(paths: &[PathBuf]) -> impl Iterator<Item = protein::Result<Chain>> {
    paths.iter().flat_map(|path| {
        let (reader, fault) = Reader::open(path)
            .map_or_else(|error| (None, Some(error)), |reader| (Some(reader), None));
        reader.into_iter().flatten().chain(fault.map(Err))
    })
}
