use std::path::PathBuf;

use anyhow::Result;
use corpus::stats::Stats;

use super::read::read;

/// Count a corpus's chains, residues, states and lengths
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm corpus stats examples/train.jsonl.gz")]
pub struct Args {
    /// Corpus files, which are pooled; - is stdin
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let stats = Stats::of(read(&args.corpora))?;
    crate::output::print(&stats, args.json)
}
