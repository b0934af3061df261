mod remote;
mod resumable;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use crate::{Destination, Format, Gate, Job, Picture, kind};
use anyhow::{Result, ensure};
use base::output::Folder;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use corpus::Shard;
use corpus::queries::Share;
use protein::Chain;
use render::{Columns, Residues};

use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::model_flags::ModelFlags;
use crate::cli::sources;
use remote::Remote;

/// Predict secondary structure
///
/// A long prediction keeps its finished work, so that after any interruption the same command goes
/// on where it stopped. It can use other machines, through --listen or --shard.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm predict proteins.fasta
  psrsm predict proteins.fasta --format summary -o summary.tsv
  psrsm predict proteins.fasta --residues 1-120 --format svg --out-dir pictures
  psrsm predict proteome.fasta --shard 0/4 -o part0.csv
  psrsm predict -m model.psrsm query.pssm
  psrsm predict -m model.psrsm proteins.fasta --blast-db uniref90 --format ss2 --out-dir predictions
  psrsm predict --server http://127.0.0.1:8080 proteins.fasta")]
pub struct Args {
    /// Files and folders of FASTA, PSI-BLAST ASCII PSSMs, corpora, alignments, tables or structures, plain or gzipped; - is stdin
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelFlags,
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
    /// Predict only this share of the chains; the index is from 0, and the shares cost alike
    #[arg(long, value_name = "INDEX/COUNT")]
    shard: Option<Shard>,
    /// Draw only these residues, counted from 1
    #[arg(long, value_name = "FIRST-LAST", help_heading = "Picture")]
    residues: Option<Residues>,
    /// Residues in a row [default: 60]
    #[arg(long, value_name = "N", help_heading = "Picture")]
    columns: Option<Columns>,
    #[command(flatten)]
    sources: sources::Flags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    remote: Remote,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::all().map(Format::name)).try_map(|name| name.parse())
}

pub fn run(args: Args) -> Result<()> {
    args.cluster.limit_threads()?;
    let path = args.output.as_deref().unwrap_or("-".as_ref());
    let format = args.format.map_or_else(|| Format::of_path(path), Ok)?;
    ensure!(
        format == Format::Svg || (args.residues.is_none() && args.columns.is_none()),
        "--residues and --columns are for the picture: add --format svg, or name the output .svg"
    );
    let files = args.class_model.iter().chain(&args.remote.token_file);
    let mut gate = Gate::new(args.inputs.iter().chain(files).chain(args.model.inputs()));
    let output = gate.allow(path, &kind::PREDICTIONS)?;
    let folder = (args.out_dir.as_deref())
        .map(|path| Folder::create(path, format.name(), &kind::PREDICTIONS, gate))
        .transpose()?;
    let run_dir = args.run_dir(path);
    let earlier = folder.iter().flat_map(Folder::earlier_files);
    let excluded = earlier.chain([path]).chain(run_dir.as_deref());
    let sources = args.sources.open(&args.inputs, excluded)?;

    // Shards that share a folder must agree on its names.
    let folder = RefCell::new(folder);
    let passed = |chain: &Chain| {
        folder
            .borrow_mut()
            .iter_mut()
            .for_each(|own| own.pass(chain.id()))
    };
    let share = |cost| {
        args.shard.map(|shard| Share {
            shard,
            cost,
            passed: &passed,
        })
    };
    let picture = Picture::new(args.columns, args.residues);
    let destination = || match folder.take() {
        Some(folder) => Ok(Destination::folder(folder, format, picture)),
        None => Destination::file(&output, format, picture),
    };

    if let Some(client) = args.remote.connect()? {
        let class = args
            .class_model
            .as_deref()
            .map(gasvm::Model::open)
            .transpose()?;
        let by_length = |chain: &Chain| Ok(chain.len() as f64);
        let chains =
            sources::Chains::open(&sources, client.need(), client.longest(), share(&by_length))?;
        return chains
            .counted(|chains| remote::predict(&client, class.as_ref(), chains, destination()?));
    }
    let mut predictor = args.model.open()?;
    if let Some(embeddings) = args.model.embeddings()? {
        predictor = predictor.with_embeddings(embeddings)?;
    }
    if let Some(path) = &args.class_model {
        predictor = predictor.with_class_model(path)?;
    }
    let work = |chain: &Chain| (predictor.model.work(chain.seq())).map_err(protein::Error::new);
    let chains = sources::Chains::open(&sources, predictor.need(), usize::MAX, share(&work))?;
    let is_piped = chains.is_piped() && !args.cluster.wants_workers();
    chains.counted(|chains| {
        let job = Job::new(predictor.clone(), chains, is_piped)?;
        let place = resumable::Place::new(run_dir, sources.cache.folder(), job.name());
        resumable::run(job, destination()?, place, args.cluster)
    })
}

impl Args {
    /// Beside the output, unless that is a stream.
    fn run_dir(&self, output: &Path) -> Option<PathBuf> {
        let in_folder = self.out_dir.as_ref().map(|folder| {
            let (index, count) = self.shard.map_or((0, 1), Shard::place);
            folder.join(format!(".psrsm-{index}-of-{count}.run"))
        });
        let is_stream =
            output == "-" || output.starts_with("/dev") || (output.exists() && !output.is_file());
        let beside = (!is_stream).then(|| output.with_added_extension("run"));
        self.cluster.run_dir.clone().or(in_folder).or(beside)
    }
}
