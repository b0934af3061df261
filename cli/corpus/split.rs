use std::path::PathBuf;

use crate::Gate;
use anyhow::Result;
use corpus::Mmseqs;
use corpus::split::{Rule, split};
use protein::Date;
use tracing::{debug, info, warn};

use super::{output::allow, read::read};

/// Split a corpus into training, validation and test chains, with homologues on one side (needs MMseqs2)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm corpus split all.jsonl.gz --train train.jsonl.gz --test test.jsonl.gz --test-fraction 0.1
  psrsm corpus split all.jsonl.gz --train train.jsonl.gz --valid valid.jsonl.gz --test test.jsonl.gz --test-since 2024")]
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
    /// Test instead on the structures released from this date on, less those of older families
    #[arg(long, value_name = "YYYY-MM-DD", conflicts_with = "test_fraction")]
    test_since: Option<Date>,
    /// Also make a set for `psrsm tune --valid`
    #[arg(long, value_name = "CORPUS")]
    valid: Option<PathBuf>,
    /// Its share of the chains
    #[arg(long, value_name = "FRACTION", default_value_t = 0.1, value_parser = fraction, requires = "valid")]
    valid_fraction: f64,
    /// Or its first date, which is before --test-since
    #[arg(
        long,
        value_name = "YYYY-MM-DD",
        requires = "valid",
        conflicts_with = "valid_fraction"
    )]
    valid_since: Option<Date>,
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
    let paths = [Some(&args.train), args.valid.as_ref(), Some(&args.test)];
    let files = paths.map(|path| {
        path.map(|own| allow(&mut gate, own, &args.corpora))
            .transpose()
    });
    let files = files.into_iter().collect::<Result<Vec<_>>>()?;
    let rule = |since: Option<Date>, fraction| since.map_or(Rule::Fraction(fraction), Rule::Since);
    let valid = args
        .valid
        .as_ref()
        .map(|_| rule(args.valid_since, args.valid_fraction));

    let mmseqs = Mmseqs::find()?;
    let chains: Vec<_> = read(&args.corpora).collect::<Result<_, _>>()?;
    info!("searching for homologues among {} chains", chains.len());
    let sets = split(
        chains,
        rule(args.test_since, args.test_fraction),
        valid,
        args.seed,
        &mmseqs,
    )?;
    let mut written = Vec::new();
    for (file, chains) in files.iter().zip([sets.train, sets.valid, sets.test]) {
        if let Some(file) = file {
            written.push(format!(
                "{} chains to {}",
                chains.len(),
                file.path().display()
            ));
            protein::corpus::write(file, chains)?;
        }
    }
    info!("{} families: wrote {}", sets.families, written.join(", "));
    if !sets.left_out.is_empty() {
        (sets.left_out.iter()).for_each(|chain| debug!("left out {}", chain.id()));
        let count = sets.left_out.len();
        warn!("left out {count} new chain(s), whose families have older ones; -v names them");
    }
    Ok(())
}
