use std::path::PathBuf;

use crate::{Gate, Predictor, kind};
use anyhow::{Context, Result};
use base::atomic::AtomicFile;

use crate::cli::output;

/// Write a member and its training rows in LIBSVM's formats
///
/// Writes PREFIX.model and PREFIX.train, in which classes 0, 1 and 2 are H, E and C. Prints the
/// member's settings and each pair's dual objective as JSON.
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm export -m model.psrsm --member 0 --test test.jsonl.gz -o member0
  svm-predict member0.test member0.model predicted.txt")]
pub struct Args {
    /// A model from `psrsm train`
    #[arg(short, long)]
    model: PathBuf,
    /// Which member, from 0, in the order of `psrsm inspect`
    #[arg(long, value_name = "N", default_value_t = 0)]
    member: usize,
    /// The start of the files' names
    #[arg(short, long, value_name = "PREFIX")]
    output: PathBuf,
    /// Also write PREFIX.test, with a row for each labelled residue of this corpus
    #[arg(long, value_name = "CORPUS")]
    test: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let predictor = Predictor::open(&args.model)?;
    let model = &predictor.model;
    let last = model.members().len() - 1;
    let export = (model.export(args.member)?)
        .with_context(|| format!("there is no member {}: the last is {last}", args.member))?;
    let chains = predictor.read_labelled(&args.test)?;

    let mut gate = Gate::new(args.test.iter().chain([&args.model]));
    let mut create = |extension, kind| {
        let path = args.output.with_added_extension(extension);
        gate.allow(&path, kind)?.create()
    };
    let mut files = vec![
        create("model", &kind::LIBSVM_MODEL)?,
        create("train", &kind::LIBSVM_ROWS)?,
    ];
    if !chains.is_empty() {
        files.push(create("test", &kind::LIBSVM_ROWS)?);
        export.write_test_rows(&chains, &mut files[2])?;
    }
    export.write_model(&mut files[0])?;
    export.write_training_rows(&mut files[1])?;
    files.into_iter().try_for_each(AtomicFile::commit)?;
    output::print_json(&export.summary())
}
