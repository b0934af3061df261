//! What a bin's members said of one residue, and the probabilities that follow.

/// For one target.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tally {
    /// For each class.
    pub counts: Vec<u16>,
    /// The mean decision value for each of [`pairs`], positive for its first class.
    pub decisions: Vec<f64>,
}

/// For each of a model's targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Votes(pub(crate) Vec<Tally>);

/// In the solver's order: 0 against 1, 0 against 2, and so on.
pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

impl Tally {
    /// For each class, `start` plus a `term` of its decision value against each other class.
    fn sums(&self, start: f64, term: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut sums = vec![start; self.counts.len()];
        for ((first, second), &decision) in pairs(sums.len()).zip(&self.decisions) {
            sums[first] += term(decision);
            sums[second] += term(-decision);
        }
        sums
    }

    /// The class with the most votes; among equals the larger summed decision value, then the first.
    pub fn winner(&self) -> usize {
        first_best(self.counts.iter().zip(self.sums(0.0, |margin| margin)))
    }

    /// Reads `slope` times each decision value as log odds, and couples the pairs as Price et al.
    /// (1995) do. The result may disagree with a close vote; see `favour`.
    pub fn probabilities(&self, slope: f64) -> Vec<f64> {
        let mut weights = self.sums(1.0, |margin| libm::exp((-slope * margin).min(100.0)));
        weights.iter_mut().for_each(|sum| *sum = 1.0 / *sum);
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        weights
    }
}

pub(crate) fn first_best<R: PartialOrd>(ranks: impl IntoIterator<Item = R>) -> usize {
    let best = ranks
        .into_iter()
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(index, _)| index)
}

/// Makes `winner` the most probable state, by a lead that survives rounding to three decimals. It
/// takes evenly from any rival in its way, so a contested residue stays a toss-up.
pub(crate) fn favour(winner: usize, mut probabilities: [f64; 3]) -> [f64; 3] {
    const LEAD: f64 = 0.002;
    let mut rivals = [1, 2].map(|step| (winner + step) % 3);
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
        let winner = |counts: [u16; 3], decisions: [f64; 3]| {
            Tally {
                counts: counts.into(),
                decisions: decisions.into(),
            }
            .winner()
        };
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
            winner in 0..3usize,
        ) {
            let votes = Tally { decisions: decisions.into(), counts: vec![0; 3] };
            let probabilities = favour(winner, votes.probabilities(1.6).try_into().unwrap());
            prop_assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            for (state, probability) in probabilities.into_iter().enumerate() {
                prop_assert!(probability >= 0.0);
                prop_assert!(state == winner || probability + 0.0019 < probabilities[winner]);
            }
        }
    }
}
