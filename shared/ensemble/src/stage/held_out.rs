//! Training chains that some bin's members have never seen.
//!
//! With several bins these cost no training data: a chain of 205 residues is new to the members of
//! bin 101-200, and hardly differs from that bin's own. Otherwise some chains are withheld.

use crate::{Outline, Partition, table::Entry};

/// Takes each bin's chains, and returns for each bin those that its members should vote on.
pub(super) fn choose(outline: &Outline, chains: Vec<Vec<Entry>>, budget: usize) -> Vec<Vec<Entry>> {
    let mut candidates = Vec::new();
    for (bin, chains) in chains.into_iter().enumerate() {
        for (place, chain) in chains.into_iter().enumerate() {
            if let Some((rank, voter)) = voter(outline, bin, place, &chain) {
                candidates.push((rank, voter, chain));
            }
        }
    }
    candidates.sort_by_key(|(rank, ..)| *rank);

    let (mut chosen, mut residues) = (vec![Vec::new(); outline.bins.len()], 0);
    for (_, voter, chain) in candidates {
        if residues >= budget {
            break;
        }
        residues += chain.labels.len();
        chosen[voter].push(chain);
    }
    chosen
}

/// How early the chain should be chosen, and the bin that would vote on it.
fn voter(outline: &Outline, bin: usize, place: usize, chain: &Entry) -> Option<(usize, usize)> {
    let (recipe, bins) = (&outline.recipe, &outline.bins);
    if recipe.withholds(bins.len()) {
        return chain.withheld.then_some((place, bin));
    }
    match recipe.partition {
        Partition::Random => Some((place, (bin + 1) % bins.len())),
        Partition::Length => {
            let distance = |last_part: usize| recipe.bins[last_part].abs_diff(chain.labels.len());
            let parts = &bins[bin].parts;
            let shorter = (bin > 0).then(|| (distance(parts.start - 1), bin - 1));
            let longer = (bin + 1 < bins.len()).then(|| (distance(parts.end - 1), bin + 1));
            shorter.into_iter().chain(longer).min()
        }
    }
}
