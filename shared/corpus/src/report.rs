//! What happened on the way from files to chains.

use protein::Error;

const MAX_LISTED: usize = 20;

#[derive(Debug, Default)]
pub struct Report {
    /// Files that gave nothing, each with its reason.
    pub skipped_files: Vec<Error>,
    /// Chains left out, each with its reason.
    pub skipped_chains: Vec<Error>,
    /// What was kept, but not quite as it came.
    pub caveats: Vec<Error>,
    /// Alignments that each gave the profile of their first sequence.
    pub alignments: usize,
    /// Chains that took the profile of another with the same sequence.
    pub shared_profiles: usize,
    /// Distinct sequences that PSI-BLAST searched for now.
    pub searched: usize,
    /// Distinct sequences whose search was in the cache.
    pub cached: usize,
    /// Those of both kinds that have no hit, so that their profile is the sequence's own.
    pub without_hits: usize,
}

impl Report {
    /// A line for each caveat and each skip.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let skips = self.skipped_files.iter().chain(&self.skipped_chains);
        let caveats = self.caveats.iter().map(Error::to_string);
        caveats.chain(skips.map(|reason| format!("skipped {reason}")))
    }
}

/// The first few, each on a line of its own.
pub(crate) fn listed(errors: &[Error]) -> String {
    let lines = errors
        .iter()
        .take(MAX_LISTED)
        .map(|error| format!("\n  {error}"));
    let more = (errors.len() > MAX_LISTED).then(|| "\n  ...".to_owned());
    lines.chain(more).collect()
}
