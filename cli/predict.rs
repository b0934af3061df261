use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use ensemble::Model;
use picture::{Format, Writer};
use protein::atomic::AtomicFile;
use protein::{Chain, input, prediction};

/// Predict secondary structure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm predict -m model.psrsm query.pssm
  psrsm predict -m model.psrsm chains.jsonl.gz --format tsv
  psrsm predict -m model.psrsm query.pssm -o query.svg")]
pub struct Args {
    /// Corpus files or PSI-BLAST ASCII PSSMs, plain or gzipped; - is stdin
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A model from `psrsm train`
    #[arg(short, long)]
    model: PathBuf,
    /// horiz, ss2, fasta, tsv, json or svg [default: the output's extension, or else horiz]
    #[arg(short, long)]
    format: Option<Format>,
    /// Write to this file, which appears only when whole, instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let model = Model::open(&args.model)?;
    let output = args.output.as_deref().filter(|path| *path != "-");
    let format = (args.format)
        .or_else(|| output?.extension()?.to_str()?.parse().ok())
        .unwrap_or(Format::Text(prediction::Format::Horiz));
    match output {
        None => write(&model, &args.inputs, io::stdout(), format).map(drop),
        Some(path) => {
            crate::output::spare(path, args.inputs.iter().chain([&args.model]))?;
            Ok(write(&model, &args.inputs, AtomicFile::create(path)?, format)?.commit()?)
        }
    }
}

fn write<W: Write>(model: &Model, inputs: &[PathBuf], out: W, format: Format) -> Result<W> {
    let mut writer = Writer::new(out, format);
    let (mut done, mut reported) = (0, Instant::now());
    let chains = inputs.iter().flat_map(|path| read(model, path));
    model.predict_each(chains, |chain, prediction| {
        // The input is a stream, so there is no total to draw a bar against.
        if reported.elapsed() > Duration::from_secs(30) {
            tracing::info!("predicted {done} chains");
            reported = Instant::now();
        }
        done += 1;
        Ok(writer.write(&chain, &prediction)?)
    })?;
    Ok(writer.finish()?)
}

fn read(model: &Model, path: &Path) -> impl Iterator<Item = Result<Chain>> {
    let chains = input::open(path).unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
    chains.map(move |chain| {
        let chain = chain?;
        (model.check(&chain)).map_err(|error| error.in_file(path.display()))?;
        Ok(chain)
    })
}
