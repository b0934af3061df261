use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use psrsm::{EvaluationOptions, Gate, kind};
use tracing::warn;

use crate::model_flags::ModelFlags;
use crate::output;
use crate::progress::Progress;

/// Score a model on labelled chains
///
/// Scores are also given without the test chains that are identical or nearly so to a training chain
/// and, if MMseqs2 is on the PATH, without homologues.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm evaluate -m model.psrsm test.jsonl.gz
  psrsm evaluate -m model.psrsm casp10.jsonl.gz casp11.jsonl.gz --json --report casp.html")]
pub struct Args {
    /// Corpus files with labels, which are pooled; - is stdin
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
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
    /// For the built-in model, or one from `psrsm share`: the corpus it was trained on, to check overlap; may be repeated
    #[arg(long, value_name = "CORPUS")]
    training: Vec<PathBuf>,
    /// Also write a self-contained page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let mut gate = Gate::new(
        args.corpora
            .iter()
            .chain(&args.training)
            .chain(args.model.inputs()),
    );
    let report = args.report.map(|path| gate.allow(&path, &kind::REPORT));
    let report = report.transpose()?;
    let predictor = args.model.open()?;
    let chains = predictor.read_labelled(&args.corpora)?;
    let options = EvaluationOptions {
        homologues: !args.no_homologues,
        cross_bins: args.cross_bins,
        training: args.training,
    };
    let evaluation = predictor.evaluate(&chains, &options, &Progress::new("predicting"))?;
    if let Some(overlap) = &evaluation.overlap {
        if let Some(error) = &overlap.mmseqs_error {
            warn!("the scores are complete, but homologues were not checked: {error}");
        }
        let (related, all) = (overlap.relatives.len(), evaluation.overall.chains);
        if related > 0 {
            warn!(
                "{related} of {all} test chains overlap with training; quote the scores without them"
            );
        }
    }

    // A closed pipe must not cost the report, nor a failed report the scores.
    let reported = report.map_or(Ok(()), |file| {
        let names = args.corpora.iter().filter_map(|path| path.file_name());
        let names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
        file.write(render::report(&evaluation, &predictor.model, &names.join(", ")).as_bytes())
    });
    let mut printed = output::print(&evaluation, args.json);
    if args.per_chain && !args.json {
        printed = printed.and_then(|()| Ok(write!(io::stdout(), "{}", evaluation.chain_table())?));
    }
    reported?;
    printed
}
