//! From chains in their bins to each target's tables.

use std::ops::Range;

use base::{Digest, Random};
use bytes::Bytes;

use crate::binning::{Binned, Collected};
use crate::table::Entry;
use crate::target::UNLABELLED;
use crate::{Bin, Error, Outline, Recipe, Table, Target, TrainingChain, subspace};

/// All of a model but what tasks compute.
#[derive(Clone)]
pub struct Tables {
    /// One for each target that the chains can teach, three states first.
    pub outlines: Vec<Outline>,
    /// Of all their bins.
    pub tables: Vec<Table>,
    /// Sorted by id.
    pub chains: Vec<TrainingChain>,
}

impl Tables {
    pub fn get(&self, digest: Digest) -> Option<&Table> {
        self.tables.iter().find(|table| table.digest() == digest)
    }
}

impl Binned<Bytes> {
    pub fn tables(&self) -> Result<Tables, Error> {
        self.tabulate(&|chain| chain.values.clone())
    }
}

impl<C> Binned<C> {
    /// `channels` gives length x channels for a chain's sequence and values.
    pub fn tables_with(&self, channels: impl Fn(&str, &C) -> Bytes) -> Result<Tables, Error> {
        self.tabulate(&|collected| channels(&collected.chain.seq, &collected.values))
    }

    fn tabulate(&self, channels: &dyn Fn(&Collected<C>) -> Bytes) -> Result<Tables, Error> {
        let (recipe, mut outlines, mut tables) = (&self.recipe, Vec::new(), Vec::new());
        for target in self.targets() {
            let mut bins = Vec::new();
            for (parts, chains) in self.bins_for(target) {
                let entry = |chain: &&Collected<C>| Entry {
                    values: channels(chain),
                    labels: chain.labels(recipe, target).into(),
                    withheld: chain.withheld,
                };
                let mut entries = Vec::from_iter(chains.iter().map(entry));
                entries.retain(|entry| entry.labels.iter().any(|&label| label != UNLABELLED));
                let count = entries.len();
                let (entries, samples) =
                    sample(recipe, entries, Random::new(self.seed, b"samples"));
                let table = Table::new(recipe.channels.count(), recipe.window, entries)?;
                bins.push(Bin {
                    name: recipe.name_of(&parts),
                    parts,
                    chains: count,
                    samples,
                    table: table.digest(),
                });
                tables.push(table);
            }
            outlines.push(Outline {
                corpus: self.corpus.clone(),
                subspaces: subspace::draw(recipe, self.seed),
                seed: self.seed,
                recipe: recipe.clone(),
                bins,
                target,
            });
        }
        let mut chains = Vec::from_iter(self.chains().map(|collected| collected.chain.clone()));
        chains.sort();
        Ok(Tables {
            outlines,
            tables,
            chains,
        })
    }

    /// Those of three states, or a single bin if one of those cannot teach the target.
    fn bins_for(&self, target: Target) -> Vec<(Range<usize>, Vec<&Collected<C>>)> {
        match self
            .bins
            .iter()
            .all(|(_, chains)| self.teach(chains, target))
        {
            true => (self
                .bins
                .iter()
                .map(|(parts, chains)| (parts.clone(), chains.iter().collect())))
            .collect(),
            false => vec![(0..self.recipe.bins.len() + 1, self.chains().collect())],
        }
    }
}

/// Cuts the residues that members train on down to the recipe's number, and counts them. The first
/// of each class always stays. They are shuffled, so nothing of their chains is left.
fn sample(recipe: &Recipe, entries: Vec<Entry>, mut random: Random) -> (Vec<Entry>, usize) {
    let residues = entries
        .iter()
        .filter(|entry| !entry.withheld)
        .flat_map(|entry| {
            let labelled = entry
                .labels
                .iter()
                .enumerate()
                .filter(|(_, label)| **label != UNLABELLED);
            labelled.map(move |(at, &label)| (entry, at, label))
        });
    let mut left = residues.clone().count();
    let Some(wanted) = recipe.samples.filter(|&wanted| wanted < left) else {
        return (entries, left);
    };
    let (mut drawn, mut seen) = (Vec::new(), [false; 256]);
    for (entry, at, label) in residues {
        let is_first = !std::mem::replace(&mut seen[usize::from(label)], true);
        if is_first || random.below(left) + drawn.len() < wanted {
            drawn.push((window(recipe, &entry.values, at), label));
        }
        left -= 1;
    }
    random.shuffle(&mut drawn);
    let sample = Entry::of_windows(
        recipe.window,
        drawn.iter().map(|(values, label)| (&values[..], *label)),
    );
    let withheld = entries.iter().filter(|entry| entry.withheld).cloned();
    (withheld.chain([sample]).collect(), drawn.len())
}

/// With zeros beyond the chain's ends.
fn window(recipe: &Recipe, values: &[u8], residue: usize) -> Vec<u8> {
    let (count, half) = (recipe.channels.count(), recipe.window / 2);
    let range = residue * count..(residue + recipe.window) * count;
    let value = |at: usize| at.checked_sub(half * count).and_then(|at| values.get(at));
    range.map(|at| value(at).copied().unwrap_or(0)).collect()
}
