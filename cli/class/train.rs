use std::path::PathBuf;

use gasvm::Model;

use super::search_flags::Job;
use crate::output;
use crate::progress::Progress;

/// Find the features' weights with a genetic algorithm, and write a class model
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm class train classes.tsv -o class.psrsm
  psrsm class train classes.csv -o class.psrsm --seed 3 --report search.html")]
pub struct Args {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    job: Job,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (table, settings) = args.job.start(Some(&args.output))?;
    let model = Model::train(&table, &settings, &args.output, &Progress::new("searching"))?;
    let description = model.describe();
    (args.job).report(|name| render::search_report(description.outline, name))?;
    output::print(&description, args.job.json)
}
