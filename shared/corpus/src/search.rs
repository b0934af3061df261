//! Runs PSI-BLAST for the chains that have no profile, once for each distinct sequence.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use protein::{Chain, Error, Result};
use rayon::prelude::*;

use crate::tools::Profile;
use crate::{Cache, Database, Progress, Report};

/// One of several jobs that share the work, written `INDEX/COUNT` with the index from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// The index, and the number of shards.
    pub fn place(self) -> (usize, usize) {
        (self.index as usize, self.count as usize)
    }

    pub(crate) fn is_first(self) -> bool {
        self.index == 0
    }

    pub(crate) fn is_last(self) -> bool {
        self.index + 1 == self.count
    }

    /// By hash, so that the jobs agree without talking, whatever the cache holds when each starts.
    pub(crate) fn owns(self, chain: &Chain) -> bool {
        let hash = blake3::hash(chain.seq().as_bytes());
        u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
            % self.count
            == self.index
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|shard| shard.index < shard.count);
        shard.ok_or_else(|| {
            Error::new("a shard is INDEX/COUNT with the index from 0, such as 0/100 to 99/100")
        })
    }
}

pub(crate) fn add_profiles(
    chains: Vec<Chain>,
    database: &Database,
    cache: &Cache,
    progress: Progress,
    report: &mut Report,
) -> Result<Vec<Chain>> {
    let mut seen = HashSet::new();
    let wanted = chains
        .iter()
        .filter(|chain| chain.pssm().is_none() && seen.insert(chain.seq()));
    let (mut profiles, mut missing) = (HashMap::<String, Profile>::new(), Vec::new());
    for chain in wanted {
        match database.cached(chain.seq(), cache) {
            Some(profile) => drop(profiles.insert(chain.seq().to_owned(), profile)),
            None => missing.push(chain),
        }
    }
    (report.cached, report.searched) = (profiles.len(), missing.len());

    // The longest go first, so that no core is left alone with one at the end.
    missing.sort_by_key(|chain| Reverse(chain.len()));
    let threads = (rayon::current_num_threads() / missing.len().max(1)).max(1);
    let done = AtomicUsize::new(0);
    if !missing.is_empty() {
        progress("searches", 0, missing.len());
    }
    let searched = missing.iter().par_bridge().map(|chain| {
        let profile = database
            .search(chain.seq(), threads, cache)
            .map_err(|error| error.in_chain(chain.id()))?;
        progress(
            "searches",
            done.fetch_add(1, Ordering::Relaxed) + 1,
            missing.len(),
        );
        Ok((chain.seq().to_owned(), profile))
    });
    profiles.extend(searched.collect::<Result<Vec<_>>>()?);
    report.without_hits = profiles
        .values()
        .filter(|profile| !profile.has_hits)
        .count();

    let complete = |chain: Chain| match profiles.get(chain.seq()) {
        Some(profile) if chain.pssm().is_none() => chain.with_pssm(profile.pssm.clone()),
        _ => Ok(chain),
    };
    chains.into_iter().map(complete).collect()
}
