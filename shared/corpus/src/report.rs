//! What happened on the way from files to chains.

use protein::Error;

#[derive(Debug, Default)]
pub struct Report {
    /// Files that gave nothing, each with its reason.
    pub skipped_files: Vec<Error>,
    /// Chains left out, each with its reason.
    pub skipped_chains: Vec<Error>,
    /// What was kept, but not quite as it came.
    pub caveats: Vec<Error>,
    /// Chains that took the profile of another with the same sequence.
    pub shared_profiles: usize,
    /// Distinct sequences that PSI-BLAST searched for now.
    pub searched: usize,
    /// Distinct sequences whose search was in the cache.
    pub cached: usize,
    /// Those of both kinds that have no hit, so that their profile is the sequence's own.
    pub without_hits: usize,
}
