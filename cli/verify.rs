use std::io::{self, Write};
use std::path::PathBuf;

use crate::Predictor;
use anyhow::Result;
use pipeline::RunDir;
use pipeline::verify::{Mismatch, Verification};

use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::progress::Progress;
use crate::cli::signals;

/// Train a model again from its own recipe and seed, and say whether it is the same
///
/// Exits with 0 only if it is. Otherwise it says what differs first: the corpus, the weights, the
/// solver's version or a member. After an interruption the same command resumes, from MODEL.verify.run.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm verify model.psrsm train.jsonl.gz
  psrsm verify model.psrsm train.jsonl.gz --quick")]
pub struct Args {
    /// A model from `psrsm train` or `psrsm share`
    model: PathBuf,
    /// The corpus files that it was trained on
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// Their vectors, if it was trained on such
    #[arg(long, value_name = "PATH")]
    embeddings: Option<PathBuf>,
    /// Train only one member again: the cheapest
    #[arg(long)]
    quick: bool,
    /// Or this one, by its number in `psrsm inspect`
    #[arg(long, value_name = "N")]
    member: Option<usize>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: Args) -> Result<()> {
    args.cluster.limit_threads()?;
    let (model, name) = (Predictor::open(&args.model)?.model, args.model.display());
    let embeddings = args
        .embeddings
        .as_deref()
        .map(corpus::embeddings::open)
        .transpose()?;
    let verification = Verification::new(model, args.corpora, embeddings, &())?;
    if args.quick || args.member.is_some() {
        let member = verification.one_member(args.member, &Progress::new("training"))?;
        let verdict = format!("the corpus is the model's, and {member} came out the same");
        return Ok(writeln!(
            io::stdout(),
            "{verdict}; the rest was not trained again"
        )?);
    }

    // Not the training's own run directory, whose results would prove nothing.
    let own = args.model.with_added_extension("verify.run");
    let run_dir = args.cluster.run_dir.clone().unwrap_or(own);
    let dir = RunDir::at(&run_dir);
    dir.begin_verification()?;
    let options = args.cluster.options_in(run_dir)?;
    let outcome =
        coordinator::coordinate(options, signals::stop(), move |run| verification.whole(run));
    if outcome
        .as_ref()
        .err()
        .is_none_or(|error| error.is::<Mismatch>())
    {
        dir.clear_model()?;
    }
    outcome?;
    Ok(writeln!(
        io::stdout(),
        "verified: training again gives {name}, byte for byte"
    )?)
}
