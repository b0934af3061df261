use std::path::PathBuf;

use crate::{Gate, kind};

use crate::cli::progress::Progress;

/// Gather a plan's results into a model, or name the missing tasks
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm assemble run -o model.psrsm")]
pub struct Args {
    /// The directory that `psrsm plan` wrote
    run_dir: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let output = Gate::default().allow(&args.output, &kind::MODEL)?;
    pipeline::array::assemble(
        &args.run_dir,
        || output.create(),
        &Progress::new("assembling"),
    )?
    .commit()?;
    tracing::info!("wrote {}", args.output.display());
    Ok(())
}
