use std::path::PathBuf;

use crate::Recipe;
use anyhow::Result;
use clap::builder::ArgPredicate;
use corpus::stats::Stats;
use pipeline::CorpusHasher;

use super::read::read;

/// Count a corpus's chains, residues, states and lengths, and give the hash that a model would record
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm corpus stats examples/train.jsonl.gz")]
pub struct Args {
    /// Corpus files, which are pooled; - is stdin
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// The recipe whose hash is wanted [default: paper, or esm for chains without profiles]
    #[arg(long, value_name = "NAME|FILE")]
    #[arg(default_value_if("embeddings", ArgPredicate::IsPresent, "embeddings"))]
    recipe: Option<PathBuf>,
    /// The chains' vectors, as for `psrsm train`
    #[arg(long, value_name = "PATH")]
    embeddings: Option<PathBuf>,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let embeddings = args
        .embeddings
        .as_deref()
        .map(corpus::embeddings::open)
        .transpose()?;
    let names = args
        .recipe
        .clone()
        .map_or(vec!["paper".into(), "esm".into()], |own| vec![own]);
    let hasher = |name: PathBuf| {
        Ok((
            CorpusHasher::new(Recipe::load(&name)?, embeddings.clone())?,
            name,
        ))
    };
    let (mut hashers, mut fault) = (
        names.into_iter().map(hasher).collect::<Result<Vec<_>>>()?,
        None,
    );
    let mut stats = Stats::of(read(&args.corpora), |chain| {
        hashers.retain_mut(|(own, _)| own.add(chain).map_err(|error| fault = Some(error)).is_ok());
    })?;
    match (hashers.into_iter().next(), fault) {
        (Some((hasher, name)), _) => {
            stats.hash = Some(hasher.finish().hash);
            stats.hash_recipe = Some(name.display().to_string());
        }
        (None, Some(fault)) if args.recipe.is_some() => return Err(fault.into()),
        _ => {}
    }
    crate::cli::output::print(&stats, args.json)
}
