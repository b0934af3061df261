use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use base::output::Folder;
use base::progress::Part;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pipeline::prediction::with_classes;
use protein::input::Need;
use protein::{Chain, Prediction};
use psrsm::{Gate, Monitor, Predictor, kind};
use render::{Format, Writer};
use worker::serve::{Client, Token};

use crate::progress::{self, Progress};
use crate::sources;

/// Predict secondary structure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm predict proteins.fasta
  psrsm predict -m model.psrsm query.pssm
  psrsm predict -m model.psrsm chains.jsonl.gz --format tsv
  psrsm predict -m model.psrsm query.pssm -o query.svg
  psrsm predict -m model.psrsm proteins.fasta --blast-db uniref90 --format ss2 --out-dir predictions
  psrsm predict --server http://127.0.0.1:8080 query.pssm")]
pub struct Args {
    /// Files and folders of PSI-BLAST ASCII PSSMs, corpora, alignments, FASTA or structures, plain or gzipped; - is stdin
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A model from `psrsm train` [default: the built-in one, which needs only sequences]
    #[arg(short, long)]
    model: Option<PathBuf>,
    /// Also give each chain's structural class, by this model from `psrsm class train`
    #[arg(long, value_name = "MODEL")]
    class_model: Option<PathBuf>,
    /// The format of the output [default: the output's extension, or else horiz]
    #[arg(short, long, ignore_case = true, value_parser = formats())]
    format: Option<Format>,
    /// Write to this file instead of stdout; it is gzipped if its name ends in .gz
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a file for each chain into this folder, named after its id
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    sources: sources::Flags,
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
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
    /// Check an https server against this PEM certificate [default: the system's]
    #[arg(long, value_name = "FILE", requires = "server")]
    ca_cert: Option<PathBuf>,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::all().map(Format::name)).try_map(|name| name.parse())
}

/// Who predicts.
pub enum Source {
    Local(Predictor),
    Server(Box<Client>, Option<Box<gasvm::Model>>),
}

impl Source {
    fn open(args: &Args) -> Result<Self> {
        let (remote, class) = (&args.remote, args.class_model.as_deref());
        let Some(url) = &remote.server else {
            let predictor = args
                .model
                .as_ref()
                .map_or_else(psrsm::builtin, Predictor::open)?;
            return Ok(Self::Local(match class {
                Some(path) => predictor.with_class_model(path)?,
                None => predictor,
            }));
        };
        let token = Token::find(remote.token_file.as_deref())?;
        let client = Client::connect(url, token, remote.ca_cert.as_deref())?;
        let class = class.map(gasvm::Model::open).transpose()?;
        Ok(Self::Server(client.into(), class.map(Box::new)))
    }

    pub fn need(&self) -> Need {
        match self {
            Self::Local(predictor) => predictor.need(),
            Self::Server(client, _) => client.need(),
        }
    }

    pub fn longest(&self) -> usize {
        match self {
            Self::Local(_) => protein::MAX_RESIDUES,
            Self::Server(client, _) => client.longest(),
        }
    }

    fn predict(&self, chains: &[Chain], monitor: &dyn Monitor) -> Result<Vec<Prediction>> {
        match self {
            Self::Local(predictor) => predictor.predict(chains, monitor),
            Self::Server(client, class) => with_classes(client.predict(chains)?, class.as_deref()),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let path = args.output.as_deref().unwrap_or("-".as_ref());
    let format = args.format.map_or_else(|| Format::of_path(path), Ok)?;
    let files = [&args.model, &args.class_model, &args.remote.token_file];
    let mut gate = Gate::new(args.inputs.iter().chain(files.into_iter().flatten()));
    let output = gate.allow(path, &kind::PREDICTIONS)?;
    let folder = (args.out_dir.as_deref())
        .map(|path| Folder::create(path, format.name(), &kind::PREDICTIONS, gate))
        .transpose()?;
    let model = Source::open(&args)?;
    let earlier = folder.iter().flat_map(Folder::earlier_files);
    let sources = args.sources.open(&args.inputs, earlier.chain([path]))?;
    sources::predict(&sources, model.need(), model.longest(), |chains| {
        if let Some(folder) = folder {
            return into_folder(&model, chains, folder, format);
        }
        let mut writer = Writer::new(output.create()?, format);
        predict(&model, chains, |chain, prediction| {
            writer.write(chain, prediction)
        })?;
        Ok(writer.finish()?.commit()?)
    })
}

fn into_folder(
    model: &Source,
    chains: &mut dyn Iterator<Item = protein::Result<Chain>>,
    mut folder: Folder,
    format: Format,
) -> Result<()> {
    // All names are checked before the work, unless the chains are streamed.
    let known = chains.size_hint().1.unwrap_or(0);
    let known = chains.take(known).collect::<Result<Vec<_>, _>>()?;
    let files = known.iter().map(|chain| folder.allow(chain.id()));
    let mut files = files.collect::<io::Result<Vec<_>>>()?.into_iter();
    let chains = known.into_iter().map(Ok).chain(chains);
    predict(model, chains, |chain, prediction| {
        let file = files.next().map_or_else(|| folder.allow(chain.id()), Ok)?;
        let mut writer = Writer::new(file.create()?, format);
        writer.write(chain, prediction)?;
        writer.finish()?.commit_unsynced()
    })
}

pub fn predict(
    model: &Source,
    chains: impl Iterator<Item = protein::Result<Chain>>,
    mut each: impl FnMut(&Chain, &Prediction) -> io::Result<()>,
) -> Result<()> {
    let (total, progress) = (chains.size_hint().1, Progress::new("predicting"));
    let (mut done, mut reported) = (0, Instant::now());
    for batch in ensemble::batches(chains) {
        let batch = batch?;
        let share = |chains: usize| chains as f64 / total.unwrap_or(1) as f64;
        let part = Part {
            whole: if total.is_some() { &progress } else { &() },
            from: share(done),
            to: share(done + batch.len()),
        };
        let predictions = model.predict(&batch, &part)?;
        part.progress(1.0);
        progress::suspend(|| {
            batch
                .iter()
                .zip(&predictions)
                .try_for_each(|(chain, prediction)| each(chain, prediction))
        })?;
        done += batch.len();
        if total.is_none() && reported.elapsed() > Duration::from_secs(30) {
            // A stream has no total to draw a bar against.
            tracing::info!("predicted {done} chains");
            reported = Instant::now();
        }
    }
    Ok(())
}
