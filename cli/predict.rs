use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use ensemble::Model;
use picture::{Format, Writer};
use protein::atomic::AtomicFile;
use protein::{Chain, Prediction, input, prediction};
use worker::serve::{Client, Token};

/// Predict secondary structure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm predict -m model.psrsm query.pssm
  psrsm predict -m model.psrsm chains.jsonl.gz --format tsv
  psrsm predict -m model.psrsm query.pssm -o query.svg
  psrsm predict --server http://127.0.0.1:8080 query.pssm")]
pub struct Args {
    /// Corpus files or PSI-BLAST ASCII PSSMs, plain or gzipped; - is stdin
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A model from `psrsm train`
    #[arg(short, long, required_unless_present = "server")]
    model: Option<PathBuf>,
    /// horiz, ss2, fasta, tsv, json or svg [default: the output's extension, or else horiz]
    #[arg(short, long)]
    format: Option<Format>,
    /// Write to this file, which appears only when whole, instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
struct Remote {
    /// Ask this `psrsm serve` instead of opening a model
    #[arg(long, value_name = "URL", conflicts_with = "model")]
    server: Option<String>,
    /// Holds the server's token [default: $PSRSM_TOKEN]
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    token_file: Option<PathBuf>,
    /// Check an https server against this PEM certificate [default: the system's]
    #[arg(long, value_name = "FILE", conflicts_with = "model")]
    ca_cert: Option<PathBuf>,
}

enum Predictor {
    Local(Box<Model>),
    Remote(Box<Client>),
}

impl Predictor {
    fn open(model: Option<&Path>, remote: &Remote) -> Result<Self> {
        if let Some(path) = model {
            return Ok(Self::Local(Model::open(path)?.into()));
        }
        let url = remote.server.as_deref().expect("clap requires one");
        let token = Token::find(remote.token_file.as_deref())?;
        let client = Client::connect(url, token, remote.ca_cert.as_deref())?;
        Ok(Self::Remote(client.into()))
    }

    /// A server checks for itself.
    fn check(&self, chain: &Chain) -> protein::Result<()> {
        match self {
            Self::Local(model) => model.check(chain),
            Self::Remote(_) => Ok(()),
        }
    }

    fn predict(&self, chains: &[Chain]) -> Result<Vec<Prediction>> {
        match self {
            Self::Local(model) => Ok(model.predict(chains)?),
            Self::Remote(client) => client.predict(chains),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let model = Predictor::open(args.model.as_deref(), &args.remote)?;
    let output = args.output.as_deref().filter(|path| *path != "-");
    let format = (args.format)
        .or_else(|| output?.extension()?.to_str()?.parse().ok())
        .unwrap_or(Format::Text(prediction::Format::Horiz));
    match output {
        None => write(&model, &args.inputs, io::stdout(), format).map(drop),
        Some(path) => {
            crate::output::spare(path, args.inputs.iter().chain(&args.model))?;
            Ok(write(&model, &args.inputs, AtomicFile::create(path)?, format)?.commit()?)
        }
    }
}

fn write<W: Write>(model: &Predictor, inputs: &[PathBuf], out: W, format: Format) -> Result<W> {
    let mut writer = Writer::new(out, format);
    let (mut done, mut reported) = (0, Instant::now());
    let chains = inputs.iter().flat_map(|path| read(model, path));
    for batch in ensemble::batches(chains) {
        let batch = batch?;
        for (chain, prediction) in batch.iter().zip(model.predict(&batch)?) {
            writer.write(chain, &prediction)?;
        }
        done += batch.len();
        // The input is a stream, so there is no total to draw a bar against.
        if reported.elapsed() > Duration::from_secs(30) {
            tracing::info!("predicted {done} chains");
            reported = Instant::now();
        }
    }
    Ok(writer.finish()?)
}

fn read(model: &Predictor, path: &Path) -> impl Iterator<Item = Result<Chain>> {
    let chains = input::open(path).unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
    chains.map(move |chain| {
        let chain = chain?;
        (model.check(&chain)).map_err(|error| error.in_file(path.display()))?;
        Ok(chain)
    })
}
