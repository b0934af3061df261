//! `corpus stats`: what a corpus holds.

use std::collections::HashSet;
use std::fmt::{self, Display};

use protein::{Chain, Result, State};
use serde::Serialize;

/// The upper ends of the paper's bins.
const BIN_ENDS: [usize; 5] = [100, 200, 300, 400, 500];

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Stats {
    pub chains: usize,
    pub residues: usize,
    pub with_labels: usize,
    pub with_profile: usize,
    /// Chains with both.
    pub complete: usize,
    pub distinct_ids: usize,
    pub distinct_sequences: usize,
    pub labelled_residues: usize,
    /// Residues labelled H, E and C.
    pub states: [usize; 3],
    pub min_length: usize,
    pub median_length: usize,
    pub max_length: usize,
    pub bins: Vec<Bin>,
    /// What a model would record, and by which recipe. Absent if that cannot train on the corpus.
    pub hash: Option<base::Digest>,
    pub hash_recipe: Option<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Bin {
    pub lengths: String,
    pub chains: usize,
    pub residues: usize,
}

impl Stats {
    /// Keeps no chain, only a hash of each. `trained` gets those that a training would take: the
    /// first of each id and sequence.
    pub fn of(
        chains: impl IntoIterator<Item = Result<Chain>>,
        mut trained: impl FnMut(&Chain),
    ) -> Result<Self> {
        let (mut stats, mut both) = (Self::default(), HashSet::new());
        let (mut ids, mut sequences, mut lengths) = (HashSet::new(), HashSet::new(), Vec::new());
        for chain in chains {
            let chain = chain?;
            let [id, sequence] = [chain.id(), chain.seq()].map(|own| blake3::hash(own.as_bytes()));
            if both.insert((id, sequence)) {
                trained(&chain);
            }
            ids.insert(id);
            sequences.insert(sequence);
            lengths.push(chain.len());
            stats.with_profile += usize::from(chain.pssm().is_some());
            if let Some(labels) = chain.labels() {
                stats.with_labels += 1;
                stats.complete += usize::from(chain.pssm().is_some());
                stats
                    .states
                    .iter_mut()
                    .zip(labels.counts())
                    .for_each(|(sum, count)| *sum += count);
            }
        }
        lengths.sort_unstable();
        let length = |index: usize| lengths.get(index).copied().unwrap_or(0);
        Ok(Self {
            chains: lengths.len(),
            residues: lengths.iter().sum(),
            distinct_ids: ids.len(),
            distinct_sequences: sequences.len(),
            labelled_residues: stats.states.iter().sum(),
            min_length: length(0),
            median_length: length(lengths.len() / 2),
            max_length: length(lengths.len().saturating_sub(1)),
            bins: (0..=BIN_ENDS.len())
                .map(|index| Bin::of(index, &lengths))
                .collect(),
            ..stats
        })
    }
}

impl Bin {
    fn of(index: usize, lengths: &[usize]) -> Self {
        let start = index
            .checked_sub(1)
            .map_or(1, |before| BIN_ENDS[before] + 1);
        let end = BIN_ENDS.get(index);
        let inside = lengths
            .iter()
            .filter(|&length| *length >= start && end.is_none_or(|end| length <= end));
        Self {
            lengths: end.map_or(format!("{start}+"), |end| format!("{start}-{end}")),
            chains: inside.clone().count(),
            residues: inside.sum(),
        }
    }
}

impl Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, count) in [
            ("chains", self.chains),
            ("  with labels", self.with_labels),
            ("  with a profile", self.with_profile),
            ("  with both", self.complete),
            ("  distinct ids", self.distinct_ids),
            ("  distinct sequences", self.distinct_sequences),
            ("residues", self.residues),
            ("  labelled", self.labelled_residues),
        ] {
            writeln!(f, "{name:20} {count:10}")?;
        }
        for (state, count) in State::ALL
            .iter()
            .zip(self.states)
            .filter(|_| self.labelled_residues > 0)
        {
            writeln!(
                f,
                "    {state:16} {count:10}  {:4.1}%",
                100.0 * count as f64 / self.labelled_residues as f64
            )?;
        }
        if let Some((hash, recipe)) = self.hash.zip(self.hash_recipe.as_ref()) {
            writeln!(
                f,
                "\nhash {hash}\n  as a model of the recipe {recipe} records it"
            )?;
        }
        writeln!(
            f,
            "\nlengths {} to {}, median {}",
            self.min_length, self.max_length, self.median_length
        )?;
        writeln!(f, "{:9} {:>10} {:>10}", "", "chains", "residues")?;
        self.bins.iter().try_for_each(|bin| {
            writeln!(
                f,
                "  {:7} {:10} {:10}",
                bin.lengths, bin.chains, bin.residues
            )
        })
    }
}
