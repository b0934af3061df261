use std::io::{self, Write};
use std::path::PathBuf;

use crate::cli::recipe_flags::RecipeFlags;
use crate::cli::run_display::{count, megabytes, seconds};

/// Split a training into tasks for a job array, and print their number
///
/// Run each with `psrsm task`, then `psrsm assemble`: the model is the one that `train` gives.
/// Results in the directory that still apply are kept. With a language model or a second stage,
/// `assemble` does what follows the tasks, unless `plan` is run again to make an array of that too.
#[derive(clap::Args)]
#[command(after_help = "Example:
  tasks=$(psrsm plan corpus.jsonl.gz --run-dir run)
  for n in $(seq 0 $((tasks - 1))); do psrsm task run $n; done
  psrsm assemble run -o model.psrsm")]
pub struct Args {
    /// The directory that the tasks will share
    #[arg(long, value_name = "DIR")]
    run_dir: PathBuf,
    /// Print only the tasks that have no result yet, as `sbatch --array` takes them: 0-3,7
    #[arg(long, conflicts_with = "json")]
    missing: bool,
    /// Print both, and the estimates, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let summary = pipeline::array::plan(&args.recipe.training()?, &args.run_dir)?;
    let tasks = count(summary.tasks, "task");
    match summary.missing.as_str() {
        "" => tracing::info!("{tasks}, all done"),
        missing => tracing::info!(
            "{tasks}; estimate for {missing}: {} on one core, the largest {} and {}",
            seconds(summary.core_seconds),
            seconds(summary.task_core_seconds),
            megabytes(summary.task_bytes)
        ),
    }
    let text = match (args.json, args.missing) {
        (true, _) => serde_json::to_string_pretty(&summary)?,
        (_, true) => summary.missing,
        _ => summary.tasks.to_string(),
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}
