//! From a stream of chains to their bins.

use std::ops::Range;

use base::Digest;
use protein::Chain;

use crate::bins::{self, Census};
use crate::target::UNLABELLED;
use crate::{CorpusSummary, Error, Merge, Recipe, Summariser, Target, TrainingChain};

/// Collects chains with their values `C`: their channels, or whatever those will be made from.
/// It keeps a few bytes a residue besides those, so the
/// caller can drop each chain once added.
pub struct Binner<C> {
    recipe: Recipe,
    seed: u64,
    parts: Vec<Vec<Collected<C>>>,
    summariser: Summariser,
}

/// Chains in their bins.
pub struct Binned<C> {
    pub recipe: Recipe,
    pub corpus: CorpusSummary,
    /// Bins of the recipe that could not stand alone, for the run to tell its user.
    pub merges: Vec<Merge>,
    pub(crate) seed: u64,
    /// The recipe's bins that each covers, and its chains.
    pub(crate) bins: Vec<(Range<usize>, Vec<Collected<C>>)>,
}

pub(crate) struct Collected<C> {
    pub chain: TrainingChain,
    /// Hashes of the sequence and of the content. Sorted by them, a bin's table depends on neither
    /// the corpus's order nor its ids, and chains of one sequence lie together.
    order: (Digest, Digest),
    census: Census,
    pub values: C,
    /// Those of each of the recipe's targets, end to end.
    labels: Vec<u8>,
    /// For the second stage.
    pub withheld: bool,
}

impl<C> Collected<C> {
    pub fn labels(&self, recipe: &Recipe, target: Target) -> &[u8] {
        let mut all = recipe
            .all_targets()
            .zip(self.labels.chunks(self.chain.seq.len()));
        all.find(|(own, _)| *own == target)
            .expect("it is the recipe's")
            .1
    }
}

impl<C: AsRef<[u8]>> Binner<C> {
    pub fn new(recipe: Recipe, seed: u64) -> Self {
        Self {
            parts: (0..=recipe.bins.len()).map(|_| Vec::new()).collect(),
            summariser: Summariser::default(),
            recipe,
            seed,
        }
    }

    pub fn add(&mut self, chain: &Chain, values: C) -> protein::Result<()> {
        let (sequence, census) = (chain.seq().as_bytes(), chain.require_labels()?.counts());
        let (content, labels) = self.summariser.add(&self.recipe, chain, values.as_ref());

        if census != [0; 3] {
            self.parts[self.recipe.part_of(sequence, self.seed)].push(Collected {
                chain: TrainingChain {
                    id: chain.id().into(),
                    seq: chain.seq().into(),
                },
                order: (Digest::of(sequence), content),
                census,
                values,
                labels,
                withheld: false,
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
        Ok(Binned {
            bins: bins.collect(),
            corpus: self.summariser.finish(),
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

    /// Those of the recipe's that the chains can teach.
    pub fn targets(&self) -> Vec<Target> {
        (self
            .recipe
            .all_targets()
            .filter(|&target| self.teach(self.chains(), target)))
        .collect()
    }

    /// Whether members would see two of the target's classes.
    pub(crate) fn teach<'a>(
        &'a self,
        chains: impl IntoIterator<Item = &'a Collected<C>>,
        target: Target,
    ) -> bool {
        let trained = chains.into_iter().filter(|chain| !chain.withheld);
        let labels = trained.flat_map(|chain| chain.labels(&self.recipe, target));
        let mut labels = labels.filter(|&&label| label != UNLABELLED);
        labels
            .next()
            .is_some_and(|first| labels.any(|label| label != first))
    }

    /// The sequence and values of each chain that members may train on, and so a projection too,
    /// with the labels of all the recipe's targets, end to end.
    pub fn trained(&self) -> impl Iterator<Item = (&str, &C, &[u8])> {
        let trained = self.chains().filter(|chain| !chain.withheld);
        trained.map(|c| (c.chain.seq.as_str(), &c.values, &c.labels[..]))
    }

    pub(crate) fn chains(&self) -> impl Iterator<Item = &Collected<C>> {
        self.bins.iter().flat_map(|(_, chains)| chains)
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
            (twins.iter_mut()).for_each(|chain| chain.withheld = true);
        }
    }
}
