use std::path::PathBuf;

/// Copy a model without its training chains, so that it can be passed on
///
/// The copy makes the same predictions, and holds no sequence and no chain's labels. To check a
/// test set for overlap with it, give `psrsm evaluate` the training corpus with --training.
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm share model.psrsm -o shared.psrsm")]
pub struct Args {
    /// A model from `psrsm train`
    model: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "SHARED")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    crate::share(&args.model, &args.output)?;
    tracing::info!("wrote {}", args.output.display());
    Ok(())
}
