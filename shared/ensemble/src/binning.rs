//! From a stream of chains to their bins, and from those to tables.

use std::ops::Range;

use base::Digest;
use bytes::Bytes;
use protein::Chain;

use crate::bins::{self, Census};
use crate::table::{Entry, labels, mark_of};
use crate::{
    Bin, CorpusSummary, Error, Merge, Outline, Recipe, STATES, Table, TrainingChain, subspace,
};

/// Stands for the channels of a chain that waits for a projection.
pub type NoChannels = [u8; 0];

/// Collects chains with their channels `C`. It keeps two bytes a residue besides those, so the
/// caller can drop each chain once added.
pub struct Binner<C> {
    recipe: Recipe,
    seed: u64,
    parts: Vec<Vec<Collected<C>>>,
    digests: Vec<Digest>,
    residues: usize,
}

/// Chains in their bins.
pub struct Binned<C> {
    pub recipe: Recipe,
    pub corpus: CorpusSummary,
    /// Bins of the recipe that could not stand alone, for the run to tell its user.
    pub merges: Vec<Merge>,
    seed: u64,
    /// The recipe's bins that each covers, and its chains.
    bins: Vec<(Range<usize>, Vec<Collected<C>>)>,
}

/// All of a model but what tasks compute.
#[derive(Clone)]
pub struct Tables {
    pub outline: Outline,
    /// In the order of the outline's bins.
    pub tables: Vec<Table>,
    /// Sorted by id.
    pub chains: Vec<TrainingChain>,
}

struct Collected<C> {
    chain: TrainingChain,
    /// Hashes of the sequence and of the content. Sorted by them, a bin's table depends on neither
    /// the corpus's order nor its ids, and chains of one sequence lie together.
    order: (Digest, Digest),
    census: Census,
    entry: Entry<C>,
}

impl<C: AsRef<[u8]>> Binner<C> {
    pub fn new(recipe: Recipe, seed: u64) -> Self {
        Self {
            parts: (0..=recipe.bins.len()).map(|_| Vec::new()).collect(),
            digests: Vec::new(),
            residues: 0,
            recipe,
            seed,
        }
    }

    pub fn add(&mut self, chain: &Chain, values: C) -> protein::Result<()> {
        let (sequence, labels) = (chain.seq().as_bytes(), labels(chain)?);
        let marks = Vec::from_iter(labels.iter().copied().map(mark_of));
        let content = Digest::of_parts([sequence, &marks, values.as_ref()]);
        let digest = Digest::of_parts([chain.id().as_bytes(), &content.0]);
        self.digests.push(digest);
        self.residues += chain.len();

        let census = chain.require_labels()?.counts();
        if census != [0; STATES] {
            self.parts[self.recipe.part_of(sequence, self.seed)].push(Collected {
                chain: TrainingChain {
                    id: chain.id().into(),
                    seq: chain.seq().into(),
                },
                order: (Digest::of(sequence), content),
                census,
                entry: Entry {
                    values,
                    labels,
                    withheld: false,
                },
            });
        }
        Ok(())
    }

    /// Fails now, before any costly work, if the chains cannot train a model.
    pub fn finish(mut self) -> Result<Binned<C>, Error> {
        let recipe = self.recipe.with(&Default::default())?;
        let censuses: Vec<_> = self.parts.iter().map(|part| census(part)).collect();
        let (groups, merges) = bins::group(&recipe, &censuses)?;
        let stage = recipe
            .second_stage
            .filter(|_| recipe.withholds(groups.len()));

        let bins = groups.into_iter().map(|parts| {
            let drained = self.parts[parts.clone()]
                .iter_mut()
                .flat_map(std::mem::take);
            let mut collected: Vec<_> = drained.collect();
            collected.sort_by_key(|chain| chain.order);
            if let Some(stage) = stage {
                let share = stage.held_out * samples(&collected) as f64;
                withhold(&mut collected, stage.residues.min(share as usize));
            }
            (parts, collected)
        });
        self.digests.sort();
        Ok(Binned {
            bins: bins.collect(),
            corpus: CorpusSummary {
                hash: Digest::of_parts(self.digests.iter().map(|digest| digest.0.as_slice())),
                chains: self.digests.len(),
                residues: self.residues,
            },
            seed: self.seed,
            recipe,
            merges,
        })
    }
}

impl<C> Binned<C> {
    pub fn bins(&self) -> usize {
        self.bins.len()
    }

    /// Of the chains that have a label.
    pub fn sequences(&self) -> impl Iterator<Item = &str> {
        self.chains().map(|collected| collected.chain.seq.as_str())
    }

    /// The sequences and labels that members will train on, and so a projection may.
    pub fn trained(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let trained = self.chains().filter(|chain| !chain.entry.withheld);
        trained.map(|c| (c.chain.seq.as_str(), &c.entry.labels[..]))
    }

    fn chains(&self) -> impl Iterator<Item = &Collected<C>> {
        self.bins.iter().flat_map(|(_, chains)| chains)
    }

    fn tabulate(&self, channels: impl Fn(&Collected<C>) -> Bytes) -> Result<Tables, Error> {
        let (recipe, mut bins, mut tables) = (&self.recipe, Vec::new(), Vec::new());
        for (parts, chains) in &self.bins {
            let entries = chains.iter().map(|chain| Entry {
                values: channels(chain),
                labels: chain.entry.labels.clone(),
                withheld: chain.entry.withheld,
            });
            let table = Table::new(recipe.channels.count(), recipe.window, entries.collect())?;
            let trained = chains.iter().filter(|chain| !chain.entry.withheld);
            bins.push(Bin {
                name: recipe.name_of(parts),
                parts: parts.clone(),
                chains: chains.len(),
                samples: trained.flat_map(|chain| chain.census).sum(),
                table: table.digest(),
            });
            tables.push(table);
        }
        let mut chains = Vec::from_iter(self.chains().map(|collected| collected.chain.clone()));
        chains.sort_by(|a, b| (&a.id, &a.seq).cmp(&(&b.id, &b.seq)));
        let outline = Outline {
            corpus: self.corpus.clone(),
            subspaces: subspace::draw(recipe, self.seed),
            seed: self.seed,
            recipe: recipe.clone(),
            bins,
        };
        Ok(Tables {
            outline,
            tables,
            chains,
        })
    }
}

impl Binned<Bytes> {
    pub fn tables(&self) -> Result<Tables, Error> {
        self.tabulate(|chain| chain.entry.values.clone())
    }
}

impl Binned<NoChannels> {
    /// `channels` gives a sequence's: length x channels.
    pub fn tables_with(&self, channels: impl Fn(&str) -> Bytes) -> Result<Tables, Error> {
        self.tabulate(|collected| channels(&collected.chain.seq))
    }
}

fn census<C>(chains: &[Collected<C>]) -> Census {
    std::array::from_fn(|state| chains.iter().map(|chain| chain.census[state]).sum())
}

fn samples<C>(chains: &[Collected<C>]) -> usize {
    census(chains).iter().sum()
}

/// Keeps up to `budget` labelled residues from the members, in whole sequences, and never the last
/// of a state.
fn withhold<C>(chains: &mut [Collected<C>], mut budget: usize) {
    let mut left = census(chains);
    for twins in chains.chunk_by_mut(|a, b| a.order.0 == b.order.0) {
        let taken = census(twins);
        let rest = std::array::from_fn(|state| left[state] - taken[state]);
        if samples(twins) <= budget && bins::lacks(&rest).is_none() {
            (left, budget) = (rest, budget - samples(twins));
            (twins.iter_mut()).for_each(|chain| chain.entry.withheld = true);
        }
    }
}
