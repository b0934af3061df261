use std::io::{self, Write};
use std::path::PathBuf;

use crate::{Contender, EvaluationOptions, Gate, kind};
use anyhow::Result;

use crate::cli::model_flags::ModelFlags;
use crate::cli::output;
use crate::cli::progress::Progress;

/// Score a model, or any program's predictions, on labelled chains
///
/// Scores are also given without the test chains that are identical or nearly so to a training chain
/// and, if MMseqs2 is on the PATH, without homologues.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm evaluate -m model.psrsm test.jsonl.gz
  psrsm evaluate -m model.psrsm casp10.jsonl.gz casp11.jsonl.gz --json --report casp.html
  psrsm evaluate --predictions psipred/ test.jsonl.gz
  psrsm evaluate -m new.psrsm --baseline old.psrsm test.jsonl.gz")]
pub struct Args {
    /// Corpus files or tables with labels, which are pooled; - is stdin
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
    /// Score these instead of a model: a file or folder of .ss2, .horiz, FASTA-shaped states, or psrsm's json, tsv or csv; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["model", "builtin", "cross_bins"])]
    predictions: Vec<PathBuf>,
    /// Also give the difference from this model, built-in model (base or large) or set of predictions, with its interval
    #[arg(long, value_name = "MODEL|PATH")]
    baseline: Option<PathBuf>,
    /// Print every score as JSON
    #[arg(long)]
    json: bool,
    /// Print a line for each chain too
    #[arg(long)]
    per_chain: bool,
    /// Also score every bin's members on every bin's chains
    #[arg(long)]
    cross_bins: bool,
    /// Do not run MMseqs2, which takes a few seconds
    #[arg(long, env = "PSRSM_NO_HOMOLOGUES", value_parser = clap::builder::FalseyValueParser::new())]
    no_homologues: bool,
    /// For a built-in model, one from `psrsm share`, or predictions: the corpus that was trained on, to check overlap; may be repeated
    #[arg(long, value_name = "CORPUS")]
    training: Vec<PathBuf>,
    /// The same for the baseline
    #[arg(long, value_name = "CORPUS", requires = "baseline")]
    baseline_training: Vec<PathBuf>,
    /// Also write a self-contained page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let others = args
        .training
        .iter()
        .chain(&args.baseline_training)
        .chain(&args.predictions)
        .chain(&args.baseline);
    let mut gate = Gate::new(args.corpora.iter().chain(others).chain(args.model.inputs()));
    let report = args.report.map(|path| gate.allow(&path, &kind::REPORT));
    let report = report.transpose()?;
    let contender = match args.predictions.is_empty() {
        true => Contender::Model(args.model.open()?),
        false => Contender::Predictions(args.predictions),
    };
    let baseline = args.baseline.as_deref().map(Contender::open).transpose()?;
    let options = EvaluationOptions {
        homologues: !args.no_homologues,
        cross_bins: args.cross_bins,
        training: args.training,
        baseline_training: args.baseline_training,
    };
    let (embeddings, progress) = (args.model.embeddings()?, Progress::new("predicting"));
    let evaluation = crate::evaluate(
        &contender,
        baseline.as_ref(),
        &args.corpora,
        embeddings,
        &options,
        &progress,
    )?;
    drop(progress);

    // A closed pipe must not cost the report, nor a failed report the scores.
    let reported = report.map_or(Ok(()), |file| {
        file.write(contender.report(&evaluation, &args.corpora).as_bytes())
    });
    let mut printed = output::print(&evaluation, args.json);
    if args.per_chain && !args.json {
        printed = printed.and_then(|()| Ok(write!(io::stdout(), "{}", evaluation.chain_table())?));
    }
    reported?;
    printed
}
