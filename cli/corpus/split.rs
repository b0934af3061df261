use std::path::PathBuf;

use anyhow::Result;
use corpus::Mmseqs;
use corpus::split::{Split, split};
use psrsm::Gate;
use tracing::info;

use super::{output::allow, read::read};

/// Split a corpus into training and test chains, with homologues on one side (needs MMseqs2)
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm corpus split all.jsonl.gz --train train.jsonl.gz --test test.jsonl.gz --test-fraction 0.1")]
pub struct Args {
    /// Corpus files, which are pooled; - is stdin
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// Where the training chains go
    #[arg(long, value_name = "CORPUS")]
    train: PathBuf,
    /// Where the test chains go
    #[arg(long, value_name = "CORPUS")]
    test: PathBuf,
    /// The share of chains to test on, as nearly as whole families allow
    #[arg(long, value_name = "FRACTION", default_value_t = 0.1, value_parser = fraction)]
    test_fraction: f64,
    /// Decides which families are tested on
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&value| 0.0 < value && value < 1.0)
        .ok_or("expected a number between 0 and 1")
}

pub fn run(args: Args) -> Result<()> {
    let mut gate = Gate::new(&args.corpora);
    let train_file = allow(&mut gate, &args.train, &args.corpora)?;
    let test_file = allow(&mut gate, &args.test, &args.corpora)?;
    let mmseqs = Mmseqs::find()?;
    let chains: Vec<_> = read(&args.corpora).collect::<Result<_, _>>()?;
    info!("searching for homologues among {} chains", chains.len());
    let Split {
        train,
        test,
        families,
    } = split(chains, args.test_fraction, args.seed, &mmseqs)?;
    let counts = (train.len(), test.len());
    protein::corpus::write(&train_file, train)?;
    protein::corpus::write(&test_file, test)?;
    info!(
        "{families} families: wrote {} chains to {} and {} to {}",
        counts.0,
        args.train.display(),
        counts.1,
        args.test.display()
    );
    Ok(())
}
