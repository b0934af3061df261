use std::io::{self, Write};
use std::path::PathBuf;

use crate::Builtin;

use crate::cli::model_flags;

/// Check a model file and describe it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm inspect model.psrsm
  psrsm inspect model.psrsm --json | jq '.members[0]'
  psrsm inspect model.psrsm --recipe > recipe.toml")]
pub struct Args {
    /// A model from `psrsm train` or `psrsm class train` [default: the built-in one]
    model: Option<PathBuf>,
    /// Which built-in model [default: base]
    #[arg(long, conflicts_with = "model", ignore_case = true, value_parser = model_flags::builtins())]
    builtin: Option<Builtin>,
    /// Print JSON, with every member's features, samples, support vectors and gap
    #[arg(long)]
    json: bool,
    /// Print only the recipe and seed, as a file for `psrsm train --recipe`
    #[arg(long, conflicts_with = "json")]
    recipe: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if let Some(path) = args.model.as_ref().filter(|path| gasvm::Model::is_at(path)) {
        anyhow::ensure!(
            !args.recipe,
            "a class model has no recipe; --json gives its settings"
        );
        return crate::cli::output::print(&gasvm::Model::open(path)?.describe(), args.json);
    }
    let model = model_flags::open(args.model.as_ref(), args.builtin)?.model;
    let description = model.describe();
    match args.recipe {
        true => Ok(write!(
            io::stdout(),
            "{}",
            description.recipe.to_file(description.seed)
        )?),
        false => crate::cli::output::print(&description, args.json),
    }
}
