//! `corpus build`: files and folders in, paired chains out.

use std::collections::HashSet;
use std::path::PathBuf;

use protein::input::Need;
use protein::{Chain, Error, Result};

use crate::files::InputFile;
use crate::gather::Gatherer;
use crate::pairing::{self, Part};
use crate::{Cache, Database, Progress, Report, Selection, Shard, files, search};

/// Where chains come from.
#[derive(Default)]
pub struct Sources<'a> {
    pub inputs: &'a [PathBuf],
    /// Files and folders that are no input even if they lie in an input folder, such as the output.
    pub excluded: Vec<PathBuf>,
    /// Searched for each chain that has no profile.
    pub database: Option<Database>,
    pub cache: Cache,
    pub skip_bad_files: bool,
}

impl Sources<'_> {
    pub(crate) fn files(&self) -> Result<Vec<InputFile>> {
        let mut files = files::list(self.inputs, &self.excluded)?;
        files.retain(|file| !file.is_earlier_prediction());
        Ok(files)
    }

    pub(crate) fn gatherer<'a>(&self, need: Need) -> Result<Gatherer<'a>> {
        let can_search = self.database.is_some() && need != Need::Sequences;
        if can_search {
            self.cache.check()?;
        }
        Ok(Gatherer {
            need,
            can_search,
            skip_bad_files: self.skip_bad_files,
            cache: self.cache.clone(),
            ..Gatherer::default()
        })
    }

    fn gather(
        &self,
        wants_labels: bool,
        selection: Option<&Selection>,
        progress: Progress,
        report: &mut Report,
    ) -> Result<Vec<Part>> {
        let gatherer = Gatherer {
            wants_labels,
            selection,
            ..self.gatherer(Need::Corpus)?
        };
        gatherer.files(self.files()?, progress, report)
    }

    pub(crate) fn search(
        &self,
        chains: Vec<Chain>,
        progress: Progress,
        report: &mut Report,
    ) -> Result<Vec<Chain>> {
        match &self.database {
            Some(database) => search::add_profiles(chains, database, &self.cache, progress, report),
            None => Ok(chains),
        }
    }
}

/// `report` is filled in as far as the work got, also when it fails.
pub fn build(
    sources: &Sources,
    selection: Option<&Selection>,
    progress: Progress,
    report: &mut Report,
) -> Result<Vec<Chain>> {
    let chains = pair(
        sources.gather(true, selection, progress, report)?,
        selection,
        report,
    );
    if chains.is_empty() {
        return Err(Error::new("the inputs gave no chain"));
    }
    sources.search(chains, progress, report)
}

/// Runs one shard's searches into the cache, where a later [`build`] finds them.
pub fn search_shard(
    sources: &Sources,
    selection: Option<&Selection>,
    shard: Shard,
    progress: Progress,
    report: &mut Report,
) -> Result<()> {
    let groups = pairing::group(sources.gather(false, selection, progress, report)?);
    let has_profile = |part: &Part| part.chain().is_some_and(|chain| chain.pssm().is_some());
    let wanted = groups
        .iter()
        .filter(|parts| !parts.iter().any(has_profile) && is_selected(parts, selection));
    let chains = wanted
        .flatten()
        .filter_map(Part::chain)
        .filter(|chain| shard.owns(chain))
        .cloned();
    sources.search(chains.collect(), progress, report).map(drop)
}

fn is_selected(parts: &[Part], selection: Option<&Selection>) -> bool {
    selection.is_none_or(|selection| {
        parts
            .iter()
            .flat_map(Part::names)
            .any(|name| selection.has(name))
    })
}

pub(crate) fn pair(
    parts: Vec<Part>,
    selection: Option<&Selection>,
    report: &mut Report,
) -> Vec<Chain> {
    let (mut chains, mut kept, mut found) = (Vec::new(), Vec::new(), HashSet::new());
    for parts in pairing::group(parts) {
        let selected = is_selected(&parts, selection);
        if let Some(selection) = selection {
            found.extend(
                parts
                    .iter()
                    .flat_map(Part::names)
                    .flat_map(|name| selection.items(name)),
            );
        }
        // A chain that is not selected may still have the profile of one that is.
        match pairing::merge(parts) {
            Ok((chain, caveats)) => {
                report
                    .caveats
                    .extend(caveats.into_iter().filter(|_| selected));
                chains.push(chain);
                kept.push(selected);
            }
            Err(reason) => report.skipped_chains.extend(selected.then_some(reason)),
        }
    }
    report.skipped_chains.extend(
        selection
            .iter()
            .flat_map(|selection| selection.missing(&found)),
    );
    let mut loans = pairing::share_profiles(&mut chains);
    loans.retain(|&(taker, _)| kept[taker]);
    report.shared_profiles = loans.len();
    for (taker, owner) in loans {
        // A bare profile that found its labels under another name is no chain of its own.
        kept[owner] &= chains[owner].labels().is_some() || chains[taker].labels().is_none();
    }
    chains
        .into_iter()
        .zip(kept)
        .filter_map(|(chain, kept)| kept.then_some(chain))
        .collect()
}

#[cfg(test)]
mod tests;
