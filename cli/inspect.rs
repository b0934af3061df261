use std::io::{self, Write};
use std::path::PathBuf;

use ensemble::Model;

/// Check a model file and describe it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm inspect model.psrsm
  psrsm inspect model.psrsm --json | jq '.members[0]'
  psrsm inspect model.psrsm --recipe > recipe.toml")]
pub struct Args {
    /// A model from `psrsm train` or `psrsm class train`
    model: PathBuf,
    /// Print JSON, with every member's features, samples, support vectors and gap
    #[arg(long)]
    json: bool,
    /// Print only the recipe, as a file for `psrsm train --recipe`
    #[arg(long, conflicts_with = "json")]
    recipe: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if gasvm::Model::is_at(&args.model) {
        anyhow::ensure!(
            !args.recipe,
            "a class model has no recipe; --json gives its settings"
        );
        return crate::output::print(&gasvm::Model::open(&args.model)?.describe(), args.json);
    }
    let model = Model::open(&args.model)?;
    let description = model.describe();
    match args.recipe {
        true => Ok(write!(io::stdout(), "{}", description.recipe.to_toml())?),
        false => crate::output::print(&description, args.json),
    }
}
