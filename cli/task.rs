use std::path::PathBuf;

use worker::Limits;

use crate::cli::progress::Progress;

/// Compute one task of a plan, unless it is done
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm task run $SLURM_ARRAY_TASK_ID")]
pub struct Args {
    /// The directory that `psrsm plan` wrote
    run_dir: PathBuf,
    /// The task's number, from 0; the largest come first
    #[arg(value_name = "N")]
    number: usize,
    /// Cores to use [default: all that the machine, its control group and Slurm allow]
    #[arg(long, value_name = "N", value_parser = crate::cli::worker::thread_count())]
    threads: Option<usize>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let threads = args.threads.unwrap_or_else(|| Limits::detect().cores);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?;
    let progress = Progress::new(&format!("task {}", args.number));
    pool.install(|| pipeline::array::task(&args.run_dir, args.number, &progress))
}
