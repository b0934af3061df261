use std::io::{self, Write};
use std::path::PathBuf;

use crate::{Gate, kind};
use anyhow::ensure;
use ensemble::Overrides;
use pipeline::tune::{self, Grid, HeldOut};

use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::recipe_flags::Fixed;
use crate::cli::signals;

/// Search a grid of C, gamma, r, t and the window, and write the recipe with the best Q3
///
/// Every combination is trained on the workers, and scored there on held-out chains. With no values
/// given, C and gamma are tried at half, once and twice the recipe's. A wider grid with the same -o
/// computes only its new candidates.
#[derive(clap::Args)]
#[command(after_help = "Example:
  psrsm tune train.jsonl.gz --valid valid.jsonl.gz -C 0.5,1,2 --gamma 0.03,0.065,0.13 -o best.toml
  psrsm train train.jsonl.gz --recipe best.toml -o model.psrsm")]
pub struct Args {
    /// The recipe file to write
    #[arg(short, long, value_name = "RECIPE")]
    output: PathBuf,
    /// A corpus to score on, less its chains that overlap with training; may be repeated
    #[arg(long, value_name = "CORPUS")]
    valid: Vec<PathBuf>,
    /// Without --valid, the share of the sequences to hold out, at random
    #[arg(
        long,
        value_name = "SHARE",
        default_value_t = 0.1,
        conflicts_with = "valid"
    )]
    held_out: f64,
    /// Do not run MMseqs2 to leave out the held-out chains that have a homologue in training
    #[arg(long, env = "PSRSM_NO_HOMOLOGUES", value_parser = clap::builder::FalseyValueParser::new())]
    no_homologues: bool,
    /// Print the table as JSON
    #[arg(long)]
    json: bool,
    /// Values of the SVMs' penalty
    #[arg(short = 'C', long, short_alias = 'c', alias = "C", alias = "cost")]
    #[arg(value_name = "C,...", value_delimiter = ',', help_heading = "Grid")]
    c: Vec<f64>,
    /// Values of the kernel's gamma
    #[arg(
        long,
        value_name = "GAMMA,...",
        value_delimiter = ',',
        help_heading = "Grid"
    )]
    gamma: Vec<f64>,
    /// Numbers of features in a subspace (r)
    #[arg(
        short = 'r',
        long,
        value_name = "N,...",
        value_delimiter = ',',
        help_heading = "Grid"
    )]
    features: Vec<usize>,
    /// Numbers of members in a bin (t)
    #[arg(
        short = 't',
        long,
        value_name = "N,...",
        value_delimiter = ',',
        help_heading = "Grid"
    )]
    members: Vec<usize>,
    /// Numbers of residues that a member sees at once
    #[arg(
        long,
        value_name = "N,...",
        value_delimiter = ',',
        help_heading = "Grid"
    )]
    window: Vec<usize>,
    #[command(flatten)]
    fixed: Fixed,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let Args {
        output,
        c,
        gamma,
        features,
        members,
        window,
        ..
    } = args;
    ensure!(
        args.held_out > 0.0 && args.held_out < 1.0,
        "--held-out must lie between 0 and 1"
    );
    let recipe_file =
        Gate::new(args.fixed.inputs().chain(&args.valid)).allow(&output, &kind::RECIPE)?;
    let training = args.fixed.training(Overrides::default())?;
    let recipes = Grid {
        c,
        gamma,
        features,
        members,
        window,
    }
    .candidates(&training.recipe)?;
    let held_out = HeldOut {
        corpora: args.valid,
        share: args.held_out,
        mmseqs: corpus::Mmseqs::find().ok().filter(|_| !args.no_homologues),
    };
    let ranking = coordinator::coordinate(
        args.cluster.options(&output)?,
        signals::stop(),
        move |run| {
            let ranking = tune::tune(&training, &recipes, &held_out, run)?;
            recipe_file.write(ranking.best.as_bytes())?;
            Ok(ranking)
        },
    )?;
    tracing::info!("wrote the best recipe to {}", output.display());

    let mut out = io::stdout().lock();
    if args.json {
        return Ok(writeln!(
            out,
            "{}",
            serde_json::to_string_pretty(&ranking)?
        )?);
    }
    writeln!(
        out,
        "        C     gamma     r    t      q3 mean_q3   sov99  window  Q3 less the best"
    )?;
    for (rank, row) in ranking.candidates.iter().enumerate() {
        let (c, gamma, r, t, window) = (row.c, row.gamma, row.features, row.members, row.window);
        let (q3, mean_q3, sov99) = (row.scores.q3, row.scores.mean_q3, row.scores.sov99);
        write!(
            out,
            "{c:>9} {gamma:>9} {r:>5} {t:>4} {q3:>7.2} {mean_q3:>7.2} {sov99:>7.2} {window:>7}"
        )?;
        if let Some(own) = row.difference.filter(|_| rank > 0) {
            write!(out, "  {:+.2}", own.value)?;
            if let Some((low, high)) = own.low.zip(own.high) {
                write!(out, " ({low:+.2} to {high:+.2})")?;
            }
            if row.ties_with_best {
                write!(out, ", cannot be told from it")?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
