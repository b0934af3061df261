use std::path::PathBuf;

/// Make a run's access file before the run starts
///
/// For workers that must be given it beforehand, as in a Kubernetes secret. Pass the same file to
/// `psrsm train --access`. Otherwise `train` makes its own.
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm access --advertise psrsm-coordinator:7400 -o access.json")]
pub struct Args {
    /// The HOST:PORT at which workers will find the coordinator
    #[arg(long, value_name = "ADDR")]
    advertise: String,
    /// The file to write; only you can read it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let output = crate::Gate::default().allow(&args.output, &crate::kind::ACCESS)?;
    coordinator::create_access(&output, &args.advertise)
}
