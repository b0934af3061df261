use std::path::PathBuf;

use pipeline::RunDir;

use crate::cli::run_display::{count, megabytes};

/// Remove from a run directory what its current model does not need
///
/// That is the work of earlier corpora, recipes and seeds. The last `train` still finds all its
/// tasks done, and a later run that is unfinished keeps its own.
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm prune model.psrsm.run")]
pub struct Args {
    /// The run directory
    run_dir: PathBuf,
    /// Also remove the embeddings of the model's own chains, which a new corpus or seed would use again
    #[arg(long)]
    embeddings: bool,
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let pruned = RunDir::existing(&args.run_dir)?.prune(!args.embeddings, args.dry_run)?;
    tracing::info!(
        "{} {} ({}), keeping {}",
        if args.dry_run {
            "would remove"
        } else {
            "removed"
        },
        count(pruned.removed, "result"),
        megabytes(pruned.bytes),
        pruned.kept
    );
    Ok(())
}
