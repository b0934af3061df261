//! Where a prediction is computed, and where it keeps its finished work.

use std::path::{Path, PathBuf};

use crate::{Destination, Job, Monitor};
use anyhow::Result;
use base::Digest;
use base::cleanup::Temporary;
use pipeline::InProcess;

use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::progress::{self, Progress};
use crate::cli::sources::Logged;
use crate::cli::{output, signals};

pub struct Place {
    run_dir: PathBuf,
    /// Whether psrsm chose it, so that another will do.
    is_cache: bool,
}

impl Place {
    /// A prediction to stdout has no file to stand beside, and uses the cache.
    pub fn new(run_dir: Option<PathBuf>, cache: Option<&Path>, job: Digest) -> Self {
        let cache = cache.map_or_else(std::env::temp_dir, Path::to_owned);
        Self {
            is_cache: run_dir.is_none(),
            run_dir: run_dir.unwrap_or(cache.join(format!("predictions/{:.16}", job.to_string()))),
        }
    }
}

pub fn run(
    job: Job<Logged>,
    mut destination: Destination,
    place: Place,
    cluster: ClusterFlags,
) -> Result<()> {
    destination.around_writes(|write| progress::suspend(write));
    let progress = Progress::new("predicting");
    let monitor: &dyn Monitor = if job.is_piped() { &() } else { &progress };
    if job.is_small() && !cluster.wants_workers() {
        job.run_at_once(&mut destination, monitor)?;
        return destination.finish();
    }
    let outcome = match cluster.wants_workers() {
        true => coordinator::coordinate(
            cluster.options_in(place.run_dir.clone())?,
            signals::stop(),
            |run| destination.fill(job, run),
        ),
        false => match InProcess::new(&place.run_dir, monitor) {
            Ok(mut here) => destination.fill(job, &mut here),
            // The cache is read-only, or the same command is running already.
            Err(error) if place.is_cache => {
                tracing::warn!("this prediction cannot resume if it is stopped: {error:#}");
                let scratch = Temporary::folder()?;
                return destination.fill(job, &mut InProcess::new(scratch.path(), monitor)?);
            }
            Err(error) => return Err(error),
        },
    };
    crate::tidy(
        &place.run_dir,
        outcome.as_ref().err().is_none_or(output::is_closed_pipe),
    );
    outcome
}
