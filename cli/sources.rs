//! What `predict` and `corpus build` have in common: where profiles come from, progress, and the report.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use corpus::build::Sources;
use corpus::{Cache, Database, Queries, Report};
use protein::Chain;
use protein::input::Need;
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
    pub fn open<'a, 'b>(
        &'b self,
        inputs: &'a [PathBuf],
        outputs: impl IntoIterator<Item = &'b Path>,
    ) -> Result<Sources<'a>> {
        Ok(Sources {
            inputs,
            excluded: outputs
                .into_iter()
                .chain(self.cache.as_deref())
                .map(Path::to_owned)
                .collect(),
            database: self.blast_db.as_deref().map(Database::open).transpose()?,
            cache: Cache::at(self.cache.clone()),
            skip_bad_files: self.skip_bad_files,
        })
    }
}

/// Gives `work` the chains to predict. Warnings are logged as they arise, and the counts at the end.
pub fn predict<T>(
    sources: &Sources,
    need: Need,
    longest: usize,
    work: impl FnOnce(&mut dyn Iterator<Item = protein::Result<Chain>>) -> Result<T>,
) -> Result<T> {
    let (queries, _) =
        with_report(|progress, report| Queries::open(sources, need, progress, report))?;
    let mut logged = Logged {
        queries: queries.up_to(longest)?,
        given: 0,
    };
    let outcome = work(&mut logged)?;
    let (given, skipped) = (logged.given, logged.queries.skipped());
    info!("predicted {given} chain(s); skipped {skipped}");
    Ok(outcome)
}

struct Logged {
    queries: Queries<'static>,
    given: usize,
}

impl Iterator for Logged {
    type Item = protein::Result<Chain>;

    fn next(&mut self) -> Option<Self::Item> {
        let chain = self.queries.next();
        self.given += usize::from(chain.is_some());
        (self.queries.take_warnings().iter()).for_each(|warning| warn!("{warning}"));
        chain
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.queries.size_hint()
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
    report.warnings().for_each(|warning| warn!("{warning}"));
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
