mod cv;
mod predict;
mod search_flags;
mod train;

/// Predict a protein's structural class: all-alpha, all-beta, alpha/beta or alpha+beta
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm class cv classes.tsv
  psrsm class train classes.tsv -o class.psrsm
  psrsm class predict -m class.psrsm query.ss2")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Train(train::Args),
    Predict(predict::Args),
    Cv(cv::Args),
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::Train(args) => train::run(args),
        Command::Predict(args) => predict::run(args),
        Command::Cv(args) => cv::run(args),
    }
}
