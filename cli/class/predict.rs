use std::io::BufWriter;
use std::path::{Path, PathBuf};

use crate::{Gate, Predictor, kind};
use anyhow::Result;
use gasvm::{Model, Structure};

use crate::cli::progress::Progress;
use crate::cli::sources;

/// Predict the structural class from secondary structure, or from what a model predicts it from
///
/// Prints a row for each chain. One with neither helix nor strand has the class "none".
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm class predict -m class.psrsm query.ss2 other.horiz
  psrsm class predict -m class.psrsm --ss CCHHHHHHHHHHHHCCCHHHHHHHHHHHCC
  psrsm class predict -m class.psrsm --ss-model model.psrsm query.pssm")]
pub struct Args {
    /// Files and folders of H/E/C or DSSP strings: .ss2, .horiz, FASTA, a table with an ss column,
    /// a string a line, corpora, mkdssp's output; - is stdin
    #[arg(value_name = "INPUT", required_unless_present = "ss")]
    inputs: Vec<PathBuf>,
    /// A model from `psrsm class train`
    #[arg(short, long, alias = "class-model")]
    model: PathBuf,
    /// A string of H, E and C, or of DSSP's letters; may be repeated
    #[arg(
        long,
        value_name = "STRING",
        allow_hyphen_values = true,
        conflicts_with = "ss_model"
    )]
    ss: Vec<String>,
    /// Predict the secondary structure with this model first; INPUT is then as for `psrsm predict`
    #[arg(long, value_name = "MODEL")]
    ss_model: Option<PathBuf>,
    /// Print JSON, with each chain's states and 16 features, as an output named .json does
    #[arg(long)]
    json: bool,
    /// Write to this file instead of stdout; it is gzipped if its name ends in .gz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sources: sources::Flags,
}

pub fn run(args: Args) -> Result<()> {
    let path = args.output.as_deref().unwrap_or("-".as_ref());
    let models = args.ss_model.iter().chain([&args.model]);
    let output = Gate::new(args.inputs.iter().chain(models)).allow(path, &kind::CLASSES)?;
    let json = args.json || base::output::extension(path).is_some_and(|own| own == "json");

    let model = Model::open(&args.model)?;
    let structures = match &args.ss_model {
        Some(model) => predicted(model, &args, path)?,
        None => given(&args)?,
    };
    let mut file = output.create()?;
    (model.classify(&structures)?).write(BufWriter::new(&mut file), json)?;
    Ok(file.commit()?)
}

fn given(args: &Args) -> protein::Result<Vec<Structure>> {
    let typed = (1..).zip(&args.ss);
    let typed =
        typed.map(|(number, text)| Structure::parse(format!("ss{number}"), text.as_bytes()));
    let mut structures = typed.collect::<Result<Vec<_>, _>>()?;
    for path in corpus::files::with_states(&args.inputs)? {
        structures.extend(gasvm::read_structures(&path)?);
    }
    Ok(structures)
}

fn predicted(model: &Path, args: &Args, output: &Path) -> Result<Vec<Structure>> {
    let predictor = Predictor::open(model)?;
    let sources = args.sources.open(&args.inputs, [output])?;
    sources::Chains::open(&sources, predictor.need(), usize::MAX, None)?.counted(|chains| {
        let (total, progress) = (chains.size_hint().1, Progress::new("predicting"));
        let mut structures = Vec::new();
        for batch in ensemble::batches(chains) {
            let batch = batch?;
            for (chain, prediction) in batch.iter().zip(predictor.predict(&batch, &())?) {
                let (id, states) = (chain.id().into(), prediction.states().into());
                structures.push(Structure { id, states });
            }
            total.inspect(|&total| progress.count(structures.len(), total, "chains"));
        }
        Ok(structures)
    })
}
