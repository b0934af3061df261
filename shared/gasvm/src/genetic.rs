//! The genetic algorithm, which knows of the weights only how fit they are.

use std::cmp::Reverse;
use std::collections::HashMap;

use base::Random;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::Chromosome;
use crate::{FEATURES, Features, Result, Settings};

/// A generation's fitness, in percent.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    pub best: f64,
    pub mean: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evolution {
    /// The fittest, each from 0 to 1.
    pub weights: Features,
    /// Theirs, in percent.
    pub fitness: f64,
    /// From the random first one.
    pub generations: Vec<Generation>,
    /// How many different chromosomes were scored.
    pub evaluations: usize,
}

/// `fitness` runs in parallel, once for each different chromosome. `advance` is told of the
/// chromosomes that are dealt with, which add up to the population times the generations.
pub(crate) fn evolve(
    settings: &Settings,
    mut random: Random,
    fitness: impl Fn(&Features) -> Result<f64> + Sync,
    advance: impl Fn(usize) + Sync,
) -> Result<Evolution> {
    let length = FEATURES * settings.bits;
    let mut population: Vec<Chromosome> = (0..settings.population)
        .map(|_| mask(&mut random, length, 0.5))
        .collect();
    let mut known = HashMap::<Chromosome, f64>::new();
    let mut generations = Vec::new();
    loop {
        let mut new = population.clone();
        new.sort_unstable();
        new.dedup();
        new.retain(|chromosome| !known.contains_key(chromosome));
        advance(population.len() - new.len());
        let scores = new.par_iter().with_max_len(1).map(|&chromosome| {
            let score = fitness(&weights(chromosome, settings.bits));
            advance(1);
            Ok((chromosome, score?))
        });
        known.extend(scores.collect::<Result<Vec<_>>>()?);

        // Stable, so the elder wins a tie. Floats that are not negative order as their bits do.
        population.sort_by_key(|chromosome| Reverse(known[chromosome].to_bits()));
        let best = known[&population[0]];
        let sum: f64 = population.iter().map(|chromosome| known[chromosome]).sum();
        let mean = sum / population.len() as f64;
        generations.push(Generation { best, mean });
        let left = settings.generations - generations.len();
        if left == 0 || best >= settings.target {
            advance(left * population.len());
            return Ok(Evolution {
                weights: weights(population[0], settings.bits),
                fitness: best,
                generations,
                evaluations: known.len(),
            });
        }
        breed(&mut population, settings, &mut random);
    }
}

/// Turns a generation, fittest first, into the next. The parents have as many children, which take
/// the places of the least fit.
fn breed(population: &mut [Chromosome], settings: &Settings, random: &mut Random) {
    let length = FEATURES * settings.bits;
    let mut children = Vec::new();
    while children.len() < settings.parents {
        // Each is the fitter of two parents drawn at random.
        let mut draw = || random.below(settings.parents);
        let [mother, father] = [(); 2].map(|()| population[draw().min(draw())]);
        let cuts = distinct(random, settings.crossover_points, length);
        let crossed = cuts.iter().fold(0, |mask, cut| mask ^ ((1 << cut) - 1));
        let swapped = (mother ^ father) & crossed;
        children.extend([mother ^ swapped, father ^ swapped]);
    }
    population[settings.population - settings.parents..]
        .copy_from_slice(&children[..settings.parents]);
    // Never the first, so that the best so far survives.
    for mutant in distinct(random, settings.mutants, settings.population) {
        population[mutant] ^= mask(random, length, settings.mutation_rate);
    }
}

/// `count` different numbers from `1..end`.
fn distinct(random: &mut Random, count: usize, end: usize) -> Vec<usize> {
    let mut numbers: Vec<usize> = (1..end).collect();
    random.shuffle(&mut numbers);
    numbers.truncate(count);
    numbers
}

/// Sets each of `length` bits with this probability.
fn mask(random: &mut Random, length: usize, probability: f64) -> Chromosome {
    const STEPS: usize = 1 << 30;
    let mut draw = || (random.below(STEPS) as f64) < probability * STEPS as f64;
    (0..length).fold(0, |mask, _| mask << 1 | Chromosome::from(draw()))
}

pub(crate) fn random_weights(random: &mut Random, bits: usize) -> Features {
    weights(mask(random, FEATURES * bits, 0.5), bits)
}

fn weights(chromosome: Chromosome, bits: usize) -> Features {
    let full = (1 << bits) - 1;
    std::array::from_fn(|feature| (chromosome >> (feature * bits) & full) as f64 / full as f64)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::settings::MAX_BITS;

    /// 100 for weights of 0, 1, 0, 1, ...
    fn alternation(weights: &Features) -> f64 {
        let pairs = weights.as_chunks().0.iter();
        pairs.map(|[low, high]| 1.0 - low + high).sum::<f64>() * 100.0 / 16.0
    }

    #[test]
    fn it_climbs_without_losing_the_best_or_scoring_twice() {
        let (calls, steps) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let settings = Settings {
            target: 97.0,
            generations: 200,
            ..Settings::default()
        };
        let fitness = |weights: &Features| {
            calls.fetch_add(1, Relaxed);
            Ok(alternation(weights))
        };
        let advance = |count| _ = steps.fetch_add(count, Relaxed);
        let found = evolve(&settings, Random::new(1, b""), fitness, advance).unwrap();

        let bests: Vec<f64> = found.generations.iter().map(|g| g.best).collect();
        assert!(bests.is_sorted() && bests[0] < 80.0 && bests[bests.len() - 2] < 97.0);
        assert!(found.fitness >= 97.0 && found.fitness == alternation(&found.weights));
        assert_eq!(calls.into_inner(), found.evaluations);
        assert!(found.evaluations < 200 * bests.len());
        assert_eq!(steps.into_inner(), 200 * 200);
    }

    #[test]
    fn only_the_fittest_breed_and_crossover_cuts_at_four_points() {
        let settings = Settings {
            mutants: 0,
            bits: MAX_BITS,
            ..Settings::default()
        };
        let before = [
            [0, Chromosome::MAX].repeat(80),
            vec![Chromosome::MAX / 3; 40],
        ]
        .concat();
        let mut population = before.clone();
        breed(&mut population, &settings, &mut Random::new(1, b""));
        assert_eq!(population[..40], before[..40]);
        let cuts = |child: &Chromosome| ((child ^ child >> 1) << 1).count_ones();
        let cuts = std::collections::BTreeSet::from_iter(population[40..].iter().map(cuts));
        assert_eq!(cuts, [0, 4].into());
    }

    #[test]
    fn forty_are_mutated_at_five_percent() {
        let settings = Settings {
            bits: MAX_BITS,
            ..Settings::default()
        };
        let mut population = vec![0; 200];
        breed(&mut population, &settings, &mut Random::new(1, b""));
        let flipped: u32 = population.iter().map(|bits| bits.count_ones()).sum();
        assert_eq!(population.iter().filter(|&&bits| bits != 0).count(), 40);
        assert!(population[0] == 0 && flipped.abs_diff(40 * 128 / 20) < 50);
    }
}
