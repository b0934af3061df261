//! Every number that a search depends on.

use serde::{Deserialize, Serialize};

use crate::{Error, FEATURES, Result};

/// Each weight's bits in turn, from the lowest.
pub(crate) type Chromosome = u128;

/// The most bits of a weight that fit a chromosome.
pub(crate) const MAX_BITS: usize = Chromosome::BITS as usize / FEATURES;
/// A nested search sees all folds but one, and must hold one of those out in turn.
pub(crate) const MIN_FOLDS: usize = 3;
pub(crate) const MAX_FOLDS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub seed: u64,
    pub folds: usize,
    pub population: usize,
    /// How many of the fittest may breed, and how many children they have.
    pub parents: usize,
    pub crossover_points: usize,
    /// How many of each new generation are drawn for mutation.
    pub mutants: usize,
    /// The chance of each of a mutant's bits to flip.
    pub mutation_rate: f64,
    /// Of each weight.
    pub bits: usize,
    /// The most, counting the random first one. With none, every weight is 1.
    pub generations: usize,
    /// The fitness, in percent, that ends the search early.
    pub target: f64,
    /// The values to choose from.
    pub c: Vec<f64>,
    pub gamma: Vec<f64>,
}

impl Default for Settings {
    /// The paper's where it gives one: folds, population, parents, mutants and mutation rate.
    fn default() -> Self {
        Self {
            seed: 0,
            folds: 10,
            population: 200,
            parents: 160,
            crossover_points: 4,
            mutants: 40,
            mutation_rate: 0.05,
            bits: 8,
            generations: 50,
            target: 100.0,
            c: vec![0.5, 2.0, 8.0],
            gamma: vec![0.125, 0.5, 2.0, 8.0],
        }
    }
}

impl Settings {
    /// The paper's shares of parents and mutants, in a population of another size.
    pub fn of_population(population: usize) -> Self {
        Self {
            population,
            parents: (population / 5 * 4).max(2),
            mutants: (population / 5).max(1),
            ..Self::default()
        }
    }

    pub fn check(&self) -> Result<()> {
        let others = self.population.saturating_sub(1);
        let cuts = FEATURES.saturating_mul(self.bits).saturating_sub(1);
        let counts = [
            ("folds", self.folds, MIN_FOLDS, MAX_FOLDS),
            ("population", self.population, 3, 10_000),
            ("parents", self.parents, 2, others),
            ("mutants", self.mutants, 0, others),
            ("bits", self.bits, 1, MAX_BITS),
            ("crossover-points", self.crossover_points, 1, cuts),
            ("generations", self.generations, 0, 10_000),
        ];
        let counts = counts.map(|(name, value, low, high)| (name, value as f64, low, high));
        let shares = [
            ("mutation-rate", self.mutation_rate, 0, 1),
            // Below 1, a fraction was meant.
            ("target", self.target, 2, 100),
        ];
        for (name, value, low, high) in counts.into_iter().chain(shares) {
            if !(low as f64..=high as f64).contains(&value) {
                return Err(Error::Settings(format!(
                    "--{name} is {value}; it must be between {low} and {high}"
                )));
            }
        }
        if self.c.is_empty() || self.gamma.is_empty() {
            return Err(Error::Settings("C and gamma each need a value".into()));
        }
        Ok(self.grid().try_for_each(|params| params.check())?)
    }

    pub(crate) fn grid(&self) -> impl Iterator<Item = svm::Params> {
        (self.c.iter()).flat_map(|&c| self.gamma.iter().map(move |&gamma| params(c, gamma)))
    }
}

/// With LIBSVM's tolerance.
pub(crate) fn params(c: f64, gamma: f64) -> svm::Params {
    svm::Params {
        c,
        gamma,
        tolerance: 1e-3,
    }
}
