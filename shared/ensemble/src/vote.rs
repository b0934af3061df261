//! A bin's members vote on residues.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Error, Member, Outline, PAIRS, STATES, Table};

/// A bin's table and the members trained on it.
pub(crate) struct Ensemble {
    pub table: Table,
    pub members: Vec<Member>,
}

/// Some residues of a chain.
pub(crate) struct Span<'a> {
    /// The whole chain's length x channels.
    pub values: &'a [u8],
    pub residues: Range<usize>,
}

/// What the members said of one residue.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Votes {
    /// For H, E and C.
    pub(crate) counts: [u16; STATES],
    /// Mean decision values of H against E, H against C, and E against C.
    pub(crate) decisions: [f64; PAIRS],
}

impl Ensemble {
    pub fn fetch(outline: &Outline, bin: usize, parts: base::Inputs) -> Result<Self, Error> {
        let member = |subspace| Ok(parts(outline.task(bin, subspace).key())?);
        Self::decode(outline, bin, outline.table(bin, parts)?, member)
    }

    /// `member` gives the bytes of a subspace's.
    pub fn decode(
        outline: &Outline,
        bin: usize,
        table: Table,
        member: impl Fn(usize) -> Result<bytes::Bytes, Error> + Sync,
    ) -> Result<Self, Error> {
        if table.shape() != (outline.recipe.channels.count(), outline.recipe.window) {
            return Err(Error::Table("its shape differs from the recipe's".into()));
        }
        let samples = table.labels().len();
        let members = (0..outline.subspaces.len()).into_par_iter();
        let members = members.map(|s| outline.task(bin, s).decode(&member(s)?, samples));
        let members = members.collect::<Result<_, _>>()?;
        Ok(Self { table, members })
    }

    /// The votes on each residue of the spans, in order. None depends on what else is in the call.
    pub fn vote(
        &self,
        subspaces: &[Vec<usize>],
        spans: &[Span],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Votes>, Error> {
        let (values, starts) = self.windows(spans);
        let decisions = (self.members.par_iter().zip(subspaces))
            .map(|(member, features)| {
                if monitor.cancelled() {
                    return Err(Error::Cancelled);
                }
                let queries = svm::Rows::new(&values, &starts, features)?;
                Ok(member.decide(&self.table.rows(features)?, &queries)?)
            })
            .collect::<Result<Vec<_>, Error>>()?;

        let on = |residue| {
            let mut votes = Votes::default();
            for member in &decisions {
                let own: [f64; PAIRS] = std::array::from_fn(|pair| member[[residue, pair]]);
                votes.counts[svm::vote(&own, STATES)] += 1;
                (votes.decisions.iter_mut().zip(own)).for_each(|(sum, value)| *sum += value);
            }
            votes.decisions = votes.decisions.map(|sum| sum / decisions.len() as f64);
            votes
        };
        Ok((0..starts.len()).map(on).collect())
    }

    /// Lays the spans end to end, each with the neighbours that its windows reach, or zeros where
    /// the chain has none. Returns the values and where each residue's window starts.
    fn windows(&self, spans: &[Span]) -> (Vec<u8>, Vec<usize>) {
        let (channels, window) = self.table.shape();
        let reach = window / 2 * channels;
        let (mut values, mut starts) = (Vec::new(), Vec::new());
        for span in spans {
            let (from, to) = (span.residues.start * channels, span.residues.end * channels);
            let origin = values.len();
            starts.extend((origin..origin + to - from).step_by(channels));
            values.resize(origin + reach.saturating_sub(from), 0);
            let known = from.saturating_sub(reach)..span.values.len().min(to + reach);
            values.extend_from_slice(&span.values[known]);
            values.resize(origin + to - from + 2 * reach, 0);
        }
        (values, starts)
    }
}

impl Votes {
    /// For each state, its decision values against the other two.
    fn margins(&self) -> [[f64; 2]; STATES] {
        let [he, hc, ec] = self.decisions;
        [[he, hc], [-he, ec], [-hc, -ec]]
    }

    /// The state with the most votes; among equals the larger summed decision value, then the
    /// first of H, E, C.
    pub(crate) fn winner(&self) -> usize {
        let margins = self.margins();
        first_best(|state| (self.counts[state], margins[state][0] + margins[state][1]))
    }

    /// Reads `slope` times each decision value as log odds, and couples the three pairs as Price
    /// et al. (1995) do. The result may disagree with a close vote; see `favour`.
    pub(crate) fn probabilities(&self, slope: f64) -> [f64; STATES] {
        let odds = |margin: f64| libm::exp((-slope * margin).min(100.0));
        let weights = self.margins().map(|[a, b]| 1.0 / (1.0 + odds(a) + odds(b)));
        let total: f64 = weights.iter().sum();
        weights.map(|weight| weight / total)
    }
}

pub(crate) fn first_best<R: PartialOrd>(rank: impl Fn(usize) -> R) -> usize {
    (1..STATES).fold(0, |best, s| if rank(s) > rank(best) { s } else { best })
}

/// Makes `winner` the most probable state, by a lead that survives rounding to three decimals. It
/// takes evenly from any rival in its way, so a contested residue stays a toss-up.
pub(crate) fn favour(winner: usize, mut probabilities: [f64; STATES]) -> [f64; STATES] {
    const LEAD: f64 = 0.002;
    let mut rivals = [1, 2].map(|step| (winner + step) % STATES);
    rivals.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
    for rival in rivals {
        let shortfall = (probabilities[rival] + LEAD - probabilities[winner]).max(0.0);
        probabilities[rival] -= shortfall / 2.0;
        probabilities[winner] += shortfall / 2.0;
    }
    probabilities
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn votes_come_first_then_summed_decisions_then_order() {
        let winner = |counts, decisions| Votes { counts, decisions }.winner();
        assert_eq!(winner([5, 0, 7], [3.0, 0.2, -1.0]), 2);
        assert_eq!(winner([6, 0, 6], [0.5, 0.1, -1.0]), 2);
        assert_eq!(winner([6, 0, 6], [1.0, 0.1, -1.0]), 0);
        assert_eq!(winner([2, 5, 5], [9.0, 9.0, 0.1]), 1);
        assert_eq!(winner([4, 4, 4], [0.0, 0.0, 0.0]), 0);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_winner_is_the_most_probable(
            decisions in prop::array::uniform3(prop_oneof![-0.1..0.1, -3.0..3.0, -1e4..1e4]),
            winner in 0..STATES,
        ) {
            let votes = Votes { decisions, ..Votes::default() };
            let probabilities = favour(winner, votes.probabilities(1.6));
            prop_assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            for (state, probability) in probabilities.into_iter().enumerate() {
                prop_assert!(probability >= 0.0);
                prop_assert!(state == winner || probability + 0.0019 < probabilities[winner]);
            }
        }
    }
}
