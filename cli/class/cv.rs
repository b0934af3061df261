use super::search_flags::SearchFlags;
use crate::cli::output;
use crate::cli::progress::Progress;

/// Estimate the accuracy by cross-validation: nested, unweighted, and by the paper's protocol
///
/// Nested is the figure to quote: each fold is predicted after a search that never saw it. By the
/// paper's protocol the reported accuracy is the fitness itself, which is optimistic. There is a
/// search for each fold, so this takes about ten times as long as `class train`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm class cv classes.tsv --report cv.html
  psrsm class cv classes.tsv --json | jq '{nested, unweighted, paper_protocol}'")]
pub struct Args {
    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (table, settings, report) = args.search.start(args.search.gate())?;
    let validation = gasvm::cross_validate(&table, &settings, &Progress::new("searching"))?;
    // A closed pipe must not cost the report, nor a failed report the figures.
    let reported = report.write(|name| render::validation_report(&validation, name));
    reported.and(output::print(&validation, args.search.json))
}
