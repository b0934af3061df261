//! From a stream of chains to a blueprint and its tables.

use protein::Chain;

use crate::{
    Bin, Blueprint, CorpusSummary, Digest, Error, Outline, Recipe, STATES, Table, TrainingChain,
    bins::{self, Census},
    channels::Encoder,
    subspace,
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

struct Collected {
    chain: TrainingChain,
    /// Hashes of the sequence and of the content. Sorted by them, a bin's table depends on neither
    /// the corpus's order nor its ids, and chains of one sequence lie together.
    order: (Digest, Digest),
    census: Census,
    entry: Entry,
}

impl Planner {
    pub fn new(recipe: Recipe, seed: u64) -> Self {
        Self {
            encoder: Encoder::new(&recipe.channels),
            parts: (0..=recipe.bins.len()).map(|_| Vec::new()).collect(),
            digests: Vec::new(),
            residues: 0,
            recipe,
            seed,
        }
    }

    pub fn add(&mut self, chain: &Chain) -> Result<(), Error> {
        let entry = Entry::of(chain, &self.encoder)?;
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

    /// The tables are in the order of `blueprint.outline.bins`.
    pub fn finish(mut self) -> Result<(Blueprint, Vec<Table>), Error> {
        let recipe = self.recipe.with(&Default::default())?;
        let censuses: Vec<_> = self.parts.iter().map(|part| census(part)).collect();
        let (groups, merges) = bins::group(&recipe, &censuses)?;
        let single = groups.len() == 1;

        let (mut bins, mut tables, mut chains) = (Vec::new(), Vec::new(), Vec::new());
        for parts in groups {
            let drained = self.parts[parts.clone()]
                .iter_mut()
                .flat_map(std::mem::take);
            let mut collected: Vec<_> = drained.collect();
            collected.sort_by_key(|chain| chain.order);
            if let (true, Some(stage)) = (single, &recipe.second_stage) {
                let share = stage.held_out * samples(&collected) as f64;
                withhold(&mut collected, stage.residues.min(share as usize));
            }
            let (count, trained) = (collected.len(), collected.iter());
            let trained = trained.filter(|chain| !chain.entry.withheld);
            let samples = trained.flat_map(|chain| chain.census).sum();
            let (named, entries): (Vec<_>, _) =
                collected.into_iter().map(|c| (c.chain, c.entry)).unzip();
            let table = Table::new(recipe.channels.count(), recipe.window, entries)?;
            bins.push(Bin {
                name: recipe.name_of(&parts),
                parts,
                chains: count,
                samples,
                table: table.digest(),
            });
            tables.push(table);
            chains.extend(named);
        }
        chains.sort_by(|a, b| (&a.id, &a.seq).cmp(&(&b.id, &b.seq)));

        self.digests.sort();
        let outline = Outline {
            corpus: CorpusSummary {
                hash: Digest::of_parts(self.digests.iter().map(|digest| digest.0.as_slice())),
                chains: self.digests.len(),
                residues: self.residues,
            },
            subspaces: subspace::draw(&recipe, self.seed),
            seed: self.seed,
            recipe,
            bins,
        };
        let blueprint = Blueprint {
            outline,
            merges,
            chains,
        };
        Ok((blueprint, tables))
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
