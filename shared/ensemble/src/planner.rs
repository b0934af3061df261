//! From a stream of chains to their bins.

use protein::Chain;

use crate::{
    CorpusSummary, Digest, Draft, Error, Recipe, STATES, TrainingChain,
    bins::{self, Census},
    channels::Encoder,
    table::Entry,
};

/// Keeps two bytes a residue besides its channels, so the caller can drop each chain once added.
pub struct Planner {
    recipe: Recipe,
    seed: u64,
    encoder: Encoder,
    parts: Vec<Vec<Collected>>,
    digests: Vec<Digest>,
    residues: usize,
}

pub(crate) struct Collected {
    pub chain: TrainingChain,
    /// Hashes of the sequence and of the content. Sorted by them, a bin's table depends on neither
    /// the corpus's order nor its ids, and chains of one sequence lie together.
    order: (Digest, Digest),
    pub census: Census,
    pub entry: Entry,
}

impl Planner {
    pub fn new(recipe: Recipe, seed: u64) -> Self {
        Self {
            encoder: Encoder::new(&recipe.channels, None),
            parts: (0..=recipe.bins.len()).map(|_| Vec::new()).collect(),
            digests: Vec::new(),
            residues: 0,
            recipe,
            seed,
        }
    }

    pub fn add(&mut self, chain: &Chain) -> Result<(), Error> {
        let entry = match self.recipe.channels.esm() {
            None => Entry::of(chain, &self.encoder)?,
            // The channels wait for the projection, which needs every chain.
            Some(_) => Entry::blank(chain)?,
        };
        let sequence = chain.seq().as_bytes();
        let content = Digest::of_parts([sequence, &entry.labels, &entry.values]);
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
                entry,
            });
        }
        Ok(())
    }

    /// Fails now, before any costly work, if the chains cannot train a model.
    pub fn draft(mut self) -> Result<Draft, Error> {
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
        Ok(Draft {
            bins: bins.collect(),
            corpus: CorpusSummary {
                hash: Digest::of_parts(self.digests.iter().map(|digest| digest.0.as_slice())),
                chains: self.digests.len(),
                residues: self.residues,
            },
            seed: self.seed,
            projection: None,
            recipe,
            merges,
        })
    }
}

fn census(chains: &[Collected]) -> Census {
    std::array::from_fn(|state| chains.iter().map(|chain| chain.census[state]).sum())
}

fn samples(chains: &[Collected]) -> usize {
    census(chains).iter().sum()
}

/// Keeps up to `budget` labelled residues from the members, in whole sequences, and never the last
/// of a state.
fn withhold(chains: &mut [Collected], mut budget: usize) {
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
