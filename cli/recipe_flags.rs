//! The flags that decide a model, shared by `train`, `plan` and `tune`.

use std::path::PathBuf;

use clap::builder::ArgPredicate;
use ensemble::{Bounds, Overrides, Partition, Recipe};
use pipeline::Training;

/// What `tune` does not search over.
#[derive(clap::Args)]
pub struct Fixed {
    /// Corpus files: JSON Lines, plain or gzipped; - is stdin
    #[arg(required = true, value_name = "CORPUS")]
    corpora: Vec<PathBuf>,
    /// paper or profile (need PSSMs), esm or esm-large (need only sequences), embeddings, or a TOML file; the flags below override it
    #[arg(
        long,
        default_value = "paper",
        default_value_if("embeddings", ArgPredicate::IsPresent, "embeddings"),
        value_name = "NAME|FILE",
        help_heading = "Recipe"
    )]
    recipe: PathBuf,
    /// Each chain's vectors from any language model: a folder of ID.npy, an .npz or a .safetensors; the recipe is then `embeddings`
    #[arg(long, value_name = "PATH")]
    embeddings: Option<PathBuf>,
    /// Seed of the subspaces and of any network [default: the recipe file's, or 0]
    #[arg(long, help_heading = "Recipe")]
    seed: Option<u64>,
    /// The longest chain of each bin but the last, or none for a single bin
    #[arg(long, value_name = "100,200,...|none", help_heading = "Recipe")]
    bins: Option<Bounds>,
    /// What decides a chain's bin
    #[arg(long, value_name = "length|random", help_heading = "Recipe")]
    partition: Option<Partition>,
    /// The gap at which the solver stops
    #[arg(long, value_name = "GAP", help_heading = "Recipe")]
    tolerance: Option<f64>,
    /// Fit a second stage, which smooths the states and calibrates the probabilities
    #[arg(long, overrides_with = "no_second_stage", help_heading = "Recipe")]
    second_stage: bool,
    /// Fit none, whatever the recipe says
    #[arg(long, help_heading = "Recipe")]
    no_second_stage: bool,
}

#[derive(clap::Args)]
pub struct RecipeFlags {
    #[command(flatten)]
    pub fixed: Fixed,
    /// Residues that a member sees at once
    #[arg(long, value_name = "N", help_heading = "Recipe")]
    window: Option<usize>,
    /// Members in each bin (t)
    #[arg(short = 't', long, value_name = "N", help_heading = "Recipe")]
    members: Option<usize>,
    /// Features in each member's subspace (r)
    #[arg(short = 'r', long, value_name = "N", help_heading = "Recipe")]
    features: Option<usize>,
    /// The SVMs' penalty
    #[arg(
        short = 'C',
        long,
        short_alias = 'c',
        alias = "C",
        alias = "cost",
        help_heading = "Recipe"
    )]
    c: Option<f64>,
    /// The kernel's gamma
    #[arg(long, help_heading = "Recipe")]
    gamma: Option<f64>,
}

impl Fixed {
    /// The files that no output may replace.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.corpora
            .iter()
            .chain([&self.recipe])
            .chain(&self.embeddings)
    }

    /// The overrides are applied together, since only their sum need be valid.
    pub fn training(self, others: Overrides) -> anyhow::Result<Training> {
        let overrides = Overrides {
            bins: self.bins,
            partition: self.partition,
            tolerance: self.tolerance,
            second_stage: (self.second_stage || self.no_second_stage).then_some(self.second_stage),
            ..others
        };
        let (recipe, seed) = Recipe::load_seeded(&self.recipe)?;
        Ok(Training {
            corpora: self.corpora,
            recipe: recipe.with(&overrides)?,
            seed: self.seed.or(seed).unwrap_or(0),
            embeddings: self
                .embeddings
                .as_deref()
                .map(corpus::embeddings::open)
                .transpose()?,
        })
    }
}

impl RecipeFlags {
    pub fn training(self) -> anyhow::Result<Training> {
        let Self {
            fixed,
            window,
            members,
            features,
            c,
            gamma,
        } = self;
        fixed.training(Overrides {
            window,
            members,
            features,
            c,
            gamma,
            ..Overrides::default()
        })
    }
}
