//! From chains in their bins to a blueprint and its tables.

use std::ops::Range;

use rayon::prelude::*;

use crate::{
    Bin, Blueprint, CorpusSummary, Error, Merge, Outline, Projection, Recipe, Stored, Table,
    Vectors, language, planner::Collected, subspace,
};

/// The chains in their bins. Under a language model they have no channels until `project`.
pub struct Draft {
    pub recipe: Recipe,
    pub corpus: CorpusSummary,
    pub merges: Vec<Merge>,
    pub(crate) seed: u64,
    /// The recipe's bins that each covers, and its chains.
    pub(crate) bins: Vec<(Range<usize>, Vec<Collected>)>,
    pub(crate) projection: Option<Projection>,
}

impl Draft {
    /// Of the chains that have a label.
    pub fn sequences(&self) -> impl Iterator<Item = &str> {
        self.chains().map(|collected| collected.chain.seq.as_str())
    }

    pub fn bins(&self) -> usize {
        self.bins.len()
    }

    /// Fits the projection to the chains that members will train on, and gives every chain its
    /// channels. `stored` has each sequence's embedding. Runs on the current rayon pool.
    pub fn project(
        &mut self,
        vectors: &Vectors,
        stored: Stored,
        monitor: &dyn base::Monitor,
    ) -> Result<&Projection, Error> {
        let settings = self
            .recipe
            .channels
            .esm()
            .expect("the caller has its vectors");
        let trained = self.chains().filter(|chain| !chain.entry.withheld);
        let trained = trained.map(|c| (c.chain.seq.as_str(), &c.entry.labels[..]));
        let projection = language::fit(
            settings,
            vectors,
            trained.collect(),
            self.seed,
            stored,
            monitor,
        )?;
        let chains = self.bins.par_iter_mut().flat_map(|(_, chains)| chains);
        chains.try_for_each(|collected| {
            if monitor.cancelled() {
                return Err(Error::Cancelled);
            }
            collected.entry.values = projection.channels(&collected.chain.seq, stored)?.into();
            Ok(())
        })?;
        Ok(self.projection.insert(projection))
    }

    /// Instead of `project`, for an estimate: the tables get their true sizes, and no content.
    pub fn fill_with_zeros(&mut self) {
        for collected in self.bins.iter_mut().flat_map(|(_, chains)| chains) {
            let values = collected.chain.seq.len() * self.recipe.channels.count();
            collected.entry.values = vec![0; values].into();
        }
    }

    /// The tables are in the order of `blueprint.outline.bins`.
    pub fn finish(self) -> Result<(Blueprint, Vec<Table>), Error> {
        let recipe = self.recipe;
        let (mut bins, mut tables, mut chains) = (Vec::new(), Vec::new(), Vec::new());
        for (parts, collected) in self.bins {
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

        let outline = Outline {
            corpus: self.corpus,
            subspaces: subspace::draw(&recipe, self.seed),
            seed: self.seed,
            recipe,
            bins,
        };
        let blueprint = Blueprint {
            outline,
            merges: self.merges,
            chains,
            projection: self.projection,
        };
        Ok((blueprint, tables))
    }

    fn chains(&self) -> impl Iterator<Item = &Collected> {
        self.bins.iter().flat_map(|(_, chains)| chains)
    }
}
