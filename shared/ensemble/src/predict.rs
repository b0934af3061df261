//! The one path from chains to predictions.
//!
//! It has three steps: `queries`, `vote` and `conclude`. `predict` runs them over a batch; a server
//! calls them itself, to vote on a long chain a slice at a time. The bytes are the same either way.

use std::ops::Range;

use protein::{Chain, State, prediction::Prediction};
use rayon::prelude::*;

use crate::{
    Error, Model, Votes,
    vote::{Span, favour, first_best},
};

/// Residues in a batch. Each batch reads the support vectors
/// of its bins afresh, which at this size costs a few percent.
const BATCH: usize = 32_768;

/// A chain, ready for the members of one bin.
pub struct Query {
    values: Vec<u8>,
    residues: usize,
    bin: usize,
}

impl Query {
    pub fn residues(&self) -> usize {
        self.residues
    }

    /// An index into the outline's bins.
    pub fn bin(&self) -> usize {
        self.bin
    }
}

impl Model {
    /// Says, at no cost, whether the chain has what the recipe's channels are made from.
    pub fn check(&self, chain: &Chain) -> protein::Result<()> {
        self.encoder.check(chain)
    }

    /// Under a language model this is nearly all of the work, on the current rayon pool.
    pub fn queries(
        &self,
        chains: &[Chain],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Query>, Error> {
        let values = self.encoder.encode(chains, monitor)?;
        let queries = chains.iter().zip(values).map(|(chain, values)| Query {
            values,
            residues: chain.len(),
            bin: self.outline().bin_of(chain.seq().as_bytes()),
        });
        Ok(queries.collect())
    }

    pub fn query(&self, chain: &Chain, monitor: &dyn base::Monitor) -> Result<Query, Error> {
        Ok(self
            .queries(std::slice::from_ref(chain), monitor)?
            .remove(0))
    }

    /// Asks one bin's members about the given residues of each query, on the current rayon pool.
    /// Returns the votes on each residue, slice after slice.
    pub fn vote(
        &self,
        bin: usize,
        slices: &[(&Query, Range<usize>)],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Votes>, Error> {
        let spans: Vec<_> = (slices.iter())
            .map(|(query, residues)| Span {
                values: &query.values,
                residues: residues.clone(),
            })
            .collect();
        (self.ensemble(bin)?).vote(&self.outline().subspaces, &spans, monitor)
    }

    /// Turns the votes of all of a query's residues into states and probabilities.
    pub fn conclude(&self, query: &Query, votes: &[Votes]) -> Prediction {
        assert_eq!(votes.len(), query.residues);
        let slope = self.outline().recipe.probabilities.slope;
        let chosen: Vec<_> = match &self.stage {
            None => (votes.iter().map(|v| (v.winner(), v.probabilities(slope)))).collect(),
            Some(stage) => (stage.probabilities(&query.values, votes).into_iter())
                .map(|p| (first_best(|state| p[state]), p))
                .collect(),
        };
        let (states, probabilities) = (chosen.into_iter())
            .map(|(state, p)| (State::ALL[state], favour(state, p).map(|p| p as f32)))
            .unzip();
        Prediction::new(states, probabilities)
    }

    /// A prediction per chain, in order.
    pub fn predict(&self, chains: &[Chain]) -> Result<Vec<Prediction>, Error> {
        self.predict_with(None, chains)
    }

    pub fn predict_with(
        &self,
        bin: Option<usize>,
        chains: &[Chain],
    ) -> Result<Vec<Prediction>, Error> {
        self.answer(bin, &self.queries(chains, &())?, &())
    }

    /// Votes and concludes. Given a bin, its members answer every query, whatever the chain's length.
    pub fn answer(
        &self,
        bin: Option<usize>,
        queries: &[Query],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Prediction>, Error> {
        let mut votes = vec![Vec::new(); queries.len()];
        for voter in 0..self.outline().bins.len() {
            let (slices, outputs): (Vec<_>, Vec<_>) = (queries.iter().zip(&mut votes))
                .filter(|(query, _)| bin.unwrap_or(query.bin) == voter)
                .map(|(query, output)| ((query, 0..query.residues), output))
                .unzip();
            if !slices.is_empty() {
                let mut all = self.vote(voter, &slices, monitor)?.into_iter();
                for ((query, _), output) in slices.iter().zip(outputs) {
                    output.extend(all.by_ref().take(query.residues));
                }
            }
        }
        let pairs = queries.par_iter().zip(&votes);
        Ok(pairs.map(|(q, t)| self.conclude(q, t)).collect())
    }
}

/// Groups a stream of any length into batches for `Model::predict`, which bounds its memory.
pub fn batches<E>(
    chains: impl IntoIterator<Item = Result<Chain, E>>,
) -> impl Iterator<Item = Result<Vec<Chain>, E>> {
    let mut chains = chains.into_iter().fuse();
    std::iter::from_fn(move || {
        let (mut batch, mut residues) = (Vec::new(), 0);
        while residues < BATCH
            && let Some(chain) = chains.next()
        {
            match chain {
                Ok(chain) => {
                    residues += chain.len();
                    batch.push(chain);
                }
                Err(error) => return Some(Err(error)),
            }
        }
        (!batch.is_empty()).then_some(Ok(batch))
    })
}
