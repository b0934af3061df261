//! What `predict` and `corpus build` have in common: where profiles come from, progress, and the report.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use corpus::build::Sources;
use corpus::{Cache, Database, Report};
use tracing::{info, warn};

use crate::progress::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
#[group(id = "sources")]
pub struct Flags {
    /// Run psiblast on this BLAST database for each chain that has no profile
    #[arg(long, value_name = "DB")]
    blast_db: Option<PathBuf>,
    /// Where results of psiblast and mkdssp are kept [default: ~/.cache/psrsm]
    #[arg(long, value_name = "DIR", env = "PSRSM_CACHE")]
    cache: Option<PathBuf>,
    /// List the files that cannot be read and go on, instead of failing
    #[arg(long)]
    skip_bad_files: bool,
}

impl Flags {
    pub fn open<'a>(
        &'a self,
        inputs: &'a [PathBuf],
        outputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Sources<'a>> {
        Ok(Sources {
            inputs,
            excluded: outputs.into_iter().chain(self.cache.as_deref()).collect(),
            database: self.blast_db.as_deref().map(Database::open).transpose()?,
            cache: Cache::at(self.cache.clone()),
            skip_bad_files: self.skip_bad_files,
        })
    }
}

/// Runs `work` under a progress bar, then logs its report, also if it failed.
pub fn with_report<T>(
    work: impl FnOnce(corpus::Progress, &mut Report) -> protein::Result<T>,
) -> Result<(T, Report)> {
    let bar = Mutex::new(None::<(&str, Progress)>);
    let show = |items: &'static str, done, total| {
        let mut bar = bar.lock().expect("no holder panics");
        bar.take_if(|(shown, _)| *shown != items);
        let label = if items == "files" {
            "reading"
        } else {
            "psiblast"
        };
        bar.get_or_insert_with(|| (items, Progress::new(label)))
            .1
            .count(done, total, items);
    };
    let mut report = Report::default();
    let result = work(&show, &mut report);
    drop(bar);
    log(&report);
    Ok((result?, report))
}

fn log(report: &Report) {
    report.caveats.iter().for_each(|caveat| warn!("{caveat}"));
    report
        .skipped_files
        .iter()
        .chain(&report.skipped_chains)
        .for_each(|reason| warn!("skipped {reason}"));
    if report.shared_profiles > 0 {
        info!(
            "{} chain(s) took the profile of an identical sequence",
            report.shared_profiles
        );
    }
    let Report {
        searched,
        cached,
        without_hits,
        ..
    } = report;
    if searched + cached > 0 {
        info!(
            "psiblast: {searched} searched, {cached} from the cache; {without_hits} with no hits, profiled from the sequence alone"
        );
    }
}
