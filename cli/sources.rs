//! What `predict` and `corpus build` have in common: where profiles come from, progress, and the report.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use corpus::build::Sources;
use corpus::queries::Share;
use corpus::{Cache, Database, Queries, Report};
use protein::Chain;
use protein::input::Need;
use tracing::{info, warn};

use crate::cli::progress::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
#[group(id = "sources")]
pub struct Flags {
    /// Run psiblast on this BLAST database for each chain that has no profile
    #[arg(long, value_name = "DB")]
    blast_db: Option<PathBuf>,
    /// Where results of psiblast and mkdssp are kept, and those of an unfinished prediction to stdout [default: ~/.cache/psrsm]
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

/// The chains to predict.
pub struct Chains(Queries<'static>);

impl Chains {
    pub fn open(
        sources: &Sources,
        need: Need,
        longest: usize,
        share: Option<Share>,
    ) -> Result<Self> {
        let (queries, _) =
            with_report(|progress, report| Queries::open(sources, need, share, progress, report))?;
        Ok(Self(queries.up_to(longest)?))
    }

    pub fn is_piped(&self) -> bool {
        self.0.is_piped()
    }

    /// Gives them to `work`. Warnings are logged as they arise, and the counts at the end.
    pub fn counted<T>(self, work: impl FnOnce(Logged) -> Result<T>) -> Result<T> {
        let counts = Arc::<[AtomicUsize; 2]>::default();
        let outcome = work(Logged {
            queries: self.0,
            counts: counts.clone(),
            reported: Instant::now(),
        })?;
        let [given, skipped] = counts.each_ref().map(|count| count.load(Relaxed));
        info!("predicted {given} chain(s); skipped {skipped}");
        Ok(outcome)
    }
}

pub struct Logged {
    queries: Queries<'static>,
    /// Those given, and the records skipped.
    counts: Arc<[AtomicUsize; 2]>,
    reported: Instant,
}

impl Iterator for Logged {
    type Item = protein::Result<Chain>;

    fn next(&mut self) -> Option<Self::Item> {
        let (chain, [given, skipped]) = (self.queries.next(), &*self.counts);
        let given = given.fetch_add(chain.is_some().into(), Relaxed);
        (self.queries.take_warnings().iter()).for_each(|warning| warn!("{warning}"));
        skipped.store(self.queries.skipped(), Relaxed);
        // A stream has no total to draw a bar against.
        if self.queries.size_hint().1.is_none() && self.reported.elapsed() > Duration::from_secs(10)
        {
            info!("read {given} chains so far");
            self.reported = Instant::now();
        }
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
