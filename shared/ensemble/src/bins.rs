//! Bins: which chains train and are predicted together.
//!
//! A recipe cuts the chains into *parts*. A bin is one part, or several neighbouring ones where a
//! part alone has too little to train on.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};

use crate::{Digest, Error, Partition, Random, Recipe};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bin {
    /// Its chain lengths, as in `101-200` and `501+`, or `random 3`.
    pub name: String,
    pub parts: Range<usize>,
    pub chains: usize,
    /// The labelled residues that its members train on.
    pub samples: usize,
    pub table: Digest,
}

/// A bin that joined its neighbour. Displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merge {
    pub bin: String,
    pub lacks: String,
    pub joins: String,
}

impl fmt::Display for Merge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bin, lacks, joins } = self;
        write!(f, "bin {bin} has no {lacks}, so it joins bin {joins}")
    }
}

impl Recipe {
    pub(crate) fn part_of(&self, sequence: &[u8], seed: u64) -> usize {
        match self.partition {
            Partition::Length => self.bins.partition_point(|&bound| bound < sequence.len()),
            Partition::Random => Random::new(seed, sequence).below(self.bins.len() + 1),
        }
    }

    pub(crate) fn name_of(&self, parts: &Range<usize>) -> String {
        let shortest = self.bins[..parts.start].last().map_or(1, |bound| bound + 1);
        match (self.partition, self.bins.get(parts.end - 1)) {
            (Partition::Length, Some(longest)) => format!("{shortest}-{longest}"),
            (Partition::Length, None) => format!("{shortest}+"),
            (Partition::Random, _) if parts.len() == 1 => format!("random {}", parts.end),
            (Partition::Random, _) => format!("random {}-{}", parts.start + 1, parts.end),
        }
    }
}

/// Labelled residues of each state.
pub(crate) type Census = [usize; 3];

pub(crate) fn lacks(census: &Census) -> Option<&'static str> {
    match census {
        [0, 0, 0] => Some("labelled chains"),
        [0, _, _] => Some("helix residues"),
        [_, 0, _] => Some("strand residues"),
        [_, _, 0] => Some("coil residues"),
        _ => None,
    }
}

/// Groups the parts so that every group has every state. A part that lacks one joins the smaller
/// of its neighbours, which has more use for its residues.
pub(crate) fn group(
    recipe: &Recipe,
    parts: &[Census],
) -> Result<(Vec<Range<usize>>, Vec<Merge>), Error> {
    let census = |group: &Range<usize>| -> Census {
        std::array::from_fn(|state| parts[group.clone()].iter().map(|part| part[state]).sum())
    };
    let mut groups: Vec<_> = (0..parts.len()).map(|part| part..part + 1).collect();
    let mut merges = Vec::new();
    while let Some((poor, lacks)) =
        (0..groups.len()).find_map(|index| Some((index, lacks(&census(&groups[index]))?)))
    {
        let neighbour = (0..groups.len())
            .filter(|index| index.abs_diff(poor) == 1)
            .min_by_key(|&index| census(&groups[index]).iter().sum::<usize>())
            .ok_or_else(|| Error::Corpus(format!("it has no {lacks}")))?;
        merges.push(Merge {
            bin: recipe.name_of(&groups[poor]),
            lacks: lacks.into(),
            joins: recipe.name_of(&groups[neighbour]),
        });
        let first = poor.min(neighbour);
        groups[first].end = groups.remove(first + 1).end;
    }
    Ok((groups, merges))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_belongs_to_the_shorter_bin() {
        let part = |length| Recipe::paper().part_of(&vec![b'A'; length], 0);
        let parts = [1, 100, 101, 500, 501, 35_000].map(part);
        assert_eq!(parts, [0, 0, 1, 4, 5, 5]);
    }

    #[test]
    fn poor_bins_join_their_smaller_neighbour() {
        let parts = [[0; 3], [9; 3], [5, 0, 5], [2; 3], [3; 3], [0; 3]];
        let (groups, merges) = group(&Recipe::paper(), &parts).unwrap();
        assert_eq!(groups, [0..2, 2..4, 4..6]);
        assert_eq!(
            merges.iter().map(Merge::to_string).collect::<Vec<_>>(),
            [
                "bin 1-100 has no labelled chains, so it joins bin 101-200",
                "bin 201-300 has no strand residues, so it joins bin 301-400",
                "bin 501+ has no labelled chains, so it joins bin 401-500",
            ]
        );
    }

    #[test]
    fn a_corpus_without_a_state_is_refused() {
        let error = group(&Recipe::paper(), &[[4, 0, 4]; 6]).unwrap_err();
        assert!(error.to_string().contains("no strand residues"));
    }
}
