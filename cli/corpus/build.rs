use std::path::PathBuf;

use crate::Gate;
use anyhow::Result;
use corpus::build::{build, search_shard};
use corpus::{Selection, Shard};
use protein::Chain;
use tracing::{info, warn};

use super::output::allow;
use crate::cli::sources::{self, with_report};

/// Make a corpus from structures, labels, profiles, alignments and sequences
///
/// Files are told apart by content, plain or gzipped, and paired by chain. Labels: PDB and mmCIF
/// (through mkdssp), DSSP output, RCSB's ss.txt and ss_dis.txt, FASTA-shaped label files, CSV or TSV tables. Profiles:
/// PSI-BLAST ASCII PSSMs; A3M, Stockholm, Clustal and aligned FASTA (through psiblast); --blast-db.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  psrsm corpus build pssms/ dssp/ -o corpus.jsonl.gz
  psrsm corpus build mmcif/ --select cullpdb_pc25.txt --blast-db uniref90 -o corpus.jsonl.gz
  psrsm corpus build labels.jsonl.gz --blast-db uniref90 --shard $SLURM_ARRAY_TASK_ID/100")]
pub struct Args {
    /// Files and folders; - is stdin
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The corpus, gzipped if its name ends in .gz; - is stdout
    #[arg(short, long, value_name = "CORPUS", required_unless_present = "shard")]
    output: Option<PathBuf>,
    /// Keep only the chains, or whole PDB entries, in this PISCES list or list of ids
    #[arg(long, value_name = "LIST")]
    select: Option<PathBuf>,
    /// Only run this share of the searches, into the cache; the index is from 0. Afterwards run once more with -o
    #[arg(
        long,
        value_name = "INDEX/COUNT",
        requires = "blast_db",
        conflicts_with = "output"
    )]
    shard: Option<Shard>,
    /// How many files are read, or tools run, at once [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    sources: sources::Flags,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(threads) = args.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get())
            .build_global()?;
    }
    let selection = args.select.as_deref().map(Selection::read).transpose()?;
    let sources = args.sources.open(
        &args.inputs,
        args.output.iter().chain(&args.select).map(PathBuf::as_path),
    )?;
    let Some(output) = &args.output else {
        let shard = args.shard.expect("clap requires one");
        return with_report(|progress, report| {
            search_shard(&sources, selection.as_ref(), shard, progress, report)
        })
        .map(drop);
    };
    let mut gate = Gate::new(args.inputs.iter().chain(&args.select));
    let file = allow(&mut gate, output, &args.inputs)?;
    let (chains, report) =
        with_report(|progress, report| build(&sources, selection.as_ref(), progress, report))?;

    if report.alignments > 0 {
        info!(
            "read {} alignment(s), each as the profile of its first sequence",
            report.alignments
        );
    }
    let count = |test: fn(&&Chain) -> bool| chains.iter().filter(test).count();
    let (unlabelled, bare) = (
        count(|chain| chain.labels().is_none()),
        count(|chain| chain.pssm().is_none()),
    );
    let (total, residues) = (chains.len(), chains.iter().map(Chain::len).sum::<usize>());
    protein::corpus::write(&file, chains)?;
    info!(
        "wrote {total} chain(s), {residues} residues, to {}: {} with labels, {} with a profile; skipped {} chain(s) and {} file(s)",
        output.display(),
        total - unlabelled,
        total - bare,
        report.skipped_chains.len(),
        report.skipped_files.len(),
    );
    if [unlabelled, bare]
        .iter()
        .any(|lacking| (1..total).contains(lacking))
    {
        warn!(
            "some chains lack labels or a profile; `psrsm corpus filter --labelled` drops the first kind, and --complete both"
        );
    }
    Ok(())
}
