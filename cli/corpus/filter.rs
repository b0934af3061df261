use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Gate;
use anyhow::{Result, ensure};
use corpus::filter::{Filter, Filtered};
use protein::Date;
use tracing::{debug, info};

use super::{output::allow, read::read};

/// Drop chains by length, experiment, date, redundancy, or likeness to a test set
///
/// With -v each dropped chain is listed with its reason.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm corpus filter all.jsonl.gz --min-length 30 --max-identity 30 -o culled.jsonl.gz
  psrsm corpus filter all.jsonl.gz --method x-ray,em --max-resolution 2.5 --before 2024 -o good.jsonl.gz
  psrsm corpus filter culled.jsonl.gz --against casp12.jsonl.gz -o train.jsonl.gz")]
pub struct Args {
    /// Corpus files, which are pooled; - is stdin
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// The chains that stay, gzipped if the name ends in .gz; - is stdout
    #[arg(short, long, value_name = "CORPUS")]
    output: PathBuf,
    /// Drop shorter chains
    #[arg(long, value_name = "RESIDUES")]
    min_length: Option<usize>,
    /// Drop longer chains
    #[arg(long, value_name = "RESIDUES")]
    max_length: Option<usize>,
    /// Drop chains that lack labels or a profile
    #[arg(long)]
    complete: bool,
    /// Drop chains that lack labels; unlike --complete, this keeps those without a profile
    #[arg(long, alias = "labeled")]
    labelled: bool,
    /// Keep only structures found by these methods: x-ray, em, nmr, or any part of the wwPDB's name
    #[arg(long, value_name = "METHOD,...", value_delimiter = ',')]
    method: Vec<String>,
    /// Drop structures with a worse resolution, or with none
    #[arg(long, value_name = "ANGSTROMS")]
    max_resolution: Option<f64>,
    /// Keep only structures released on this date or later; without a release date, the deposition counts
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<Date>,
    /// Keep only structures released before this date
    #[arg(long, value_name = "YYYY-MM-DD")]
    before: Option<Date>,
    /// Keep one chain of each sequence
    #[arg(long)]
    unique: bool,
    /// Keep no two homologues that are more identical than this (needs MMseqs2)
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    max_identity: Option<f64>,
    /// Drop copies and homologues of the chains in this corpus or FASTA file (needs MMseqs2); may be repeated
    #[arg(long, value_name = "TEST")]
    against: Vec<PathBuf>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    // 0.3 is far more likely to mean 30% than 0.3%.
    let percent = text
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|&value| value == 0.0 || (1.0 < value && value <= 100.0));
    percent.ok_or("expected a percentage, such as 30")
}

pub fn run(args: Args) -> Result<()> {
    let mut gate = Gate::new(args.corpora.iter().chain(&args.against));
    let output = allow(&mut gate, &args.output, &args.corpora)?;
    let filter = Filter {
        min_length: args.min_length,
        max_length: args.max_length,
        complete: args.complete,
        labelled: args.labelled,
        methods: args.method,
        max_resolution: args.max_resolution,
        since: args.since,
        before: args.before,
        unique: args.unique,
        max_identity: args.max_identity,
        against: corpus::queries::read_each(&args.against)?,
    };
    filter.tool()?;
    let Filtered { kept, dropped } =
        filter.apply(read(&args.corpora).collect::<Result<_, _>>()?)?;

    let mut counts = BTreeMap::<&str, usize>::new();
    for (rule, reason) in &dropped {
        debug!("dropped {reason}");
        *counts.entry(rule).or_default() += 1;
    }
    counts
        .iter()
        .for_each(|(rule, count)| info!("dropped {count}: {rule}"));
    ensure!(!kept.is_empty(), "no chain passes the filter");
    let count = kept.len();
    protein::corpus::write(&output, kept)?;
    info!(
        "wrote {count} of {} chains to {}",
        count + dropped.len(),
        args.output.display()
    );
    Ok(())
}
