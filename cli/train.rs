use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use crate::{Gate, kind};

use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::recipe_flags::RecipeFlags;
use crate::cli::{progress, run_display, signals};

/// Train a model on labelled chains
///
/// Starts workers on this machine, and accepts others if --listen is given. The same corpus, recipe
/// and seed give the same bytes on any workers. After any interruption, the same command resumes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm train examples/train.jsonl.gz -o model.psrsm
  psrsm train examples/train.jsonl.gz -o esm.psrsm --recipe esm
  psrsm train corpus.jsonl.gz -o model.psrsm --bins none --members 4 --dry-run
  psrsm train corpus.jsonl.gz -o model.psrsm --listen 0.0.0.0 --workers 0")]
pub struct Args {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the estimate of time and memory, and stop
    #[arg(long)]
    dry_run: bool,
    /// Print that estimate as JSON
    #[arg(long, requires = "dry_run")]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let began = Instant::now();
    let output = Gate::new(args.recipe.fixed.inputs()).allow(&args.output, &kind::MODEL)?;
    let (training, options) = (args.recipe.training()?, args.cluster.options(&args.output)?);
    if args.dry_run {
        let batches = pipeline::dry_run(&training, &options.run_dir)?;
        let results = pipeline::RunDir::at(&options.run_dir).results();
        let estimate = coordinator::Estimate::of(&batches, &results, options.local.size);
        let text = match args.json {
            true => serde_json::to_string_pretty(&estimate)?,
            false => run_display::describe(&estimate),
        };
        return Ok(writeln!(io::stdout(), "{text}")?);
    }
    coordinator::coordinate(options, signals::stop(), move |run| {
        pipeline::train(&training, run, || output.create())?.commit()?;
        run.offer_model(output.path());
        Ok(())
    })?;
    tracing::info!(
        "wrote {} in {}",
        args.output.display(),
        progress::duration(began.elapsed())
    );
    Ok(())
}
