use std::path::PathBuf;

use gasvm::Model;

use super::search_flags::SearchFlags;
use crate::cli::output;
use crate::cli::progress::Progress;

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
    search: SearchFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut gate = args.search.gate();
    let file = gate.allow(&args.output, &crate::kind::CLASS_MODEL)?;
    let (table, settings, report) = args.search.start(gate)?;
    let model = Model::train(&table, &settings, &file, &Progress::new("searching"))?;
    let description = model.describe();
    report.write(|name| render::search_report(description.training, name))?;
    output::print(&description, args.search.json)
}
