//! Chooses C, gamma and the weights, by cross-validation on the samples that it is given.

use std::sync::atomic::{AtomicUsize, Ordering};

use base::Monitor;
use base::Random;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use svm::Params;

use crate::genetic::{evolve, random_weights};
use crate::samples::Samples;
use crate::scores::{correct, percent};
use crate::{Evolution, FEATURES, Features, Generation, Result, Settings, settings};

/// Sets of random weights whose mean fitness judges a C and gamma. One set would be mostly noise.
const PROBES: usize = 12;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub c: f64,
    pub gamma: f64,
    #[serde(flatten)]
    pub evolution: Evolution,
}

impl Search {
    /// Each `name` draws its own random numbers from the seed.
    pub(crate) fn run(
        samples: &Samples,
        settings: &Settings,
        name: &str,
        tracker: &Tracker,
    ) -> Result<Self> {
        if settings.generations == 0 {
            return Self::unweighted(samples, settings);
        }
        let mut random = Random::new(settings.seed, name.as_bytes());
        // Halved, so that the search has room to raise a weight as well as to lower it.
        let probe = |()| random_weights(&mut random, settings.bits).map(|weight| weight / 2.0);
        let params = choose_params(samples, settings, &[(); PROBES].map(probe), || {
            tracker.advance(1)
        })?;
        let fitness = |weights: &Features| fitness(samples, weights, &params);
        Ok(Self {
            c: params.c,
            gamma: params.gamma,
            evolution: evolve(settings, random, fitness, |count| tracker.advance(count))?,
        })
    }

    /// Chooses only C and gamma.
    pub(crate) fn unweighted(samples: &Samples, settings: &Settings) -> Result<Self> {
        let weights = [1.0; FEATURES];
        let params = choose_params(samples, settings, &[weights], || ())?;
        let fitness = fitness(samples, &weights, &params)?;
        Ok(Self {
            c: params.c,
            gamma: params.gamma,
            evolution: Evolution {
                weights,
                fitness,
                generations: vec![Generation {
                    best: fitness,
                    mean: fitness,
                }],
                evaluations: 1,
            },
        })
    }

    pub(crate) fn params(&self) -> Params {
        settings::params(self.c, self.gamma)
    }
}

fn fitness(samples: &Samples, weights: &Features, params: &Params) -> Result<f64> {
    let predictions = samples.cross_validate(weights, params)?;
    Ok(percent(
        correct(&samples.labels, &predictions),
        predictions.len(),
    ))
}

/// The point of the grid where these weights are fittest on average; the first, on a tie.
fn choose_params(
    samples: &Samples,
    settings: &Settings,
    probes: &[Features],
    advance: impl Fn() + Sync,
) -> Result<Params> {
    let grid: Vec<Params> = settings.grid().collect();
    if let [only] = grid[..] {
        return Ok(only);
    }
    let sum = |params| -> Result<f64> {
        let each = probes
            .par_iter()
            .map(|probe| fitness(samples, probe, params));
        Ok(each
            .inspect(|_| advance())
            .collect::<Result<Vec<_>>>()?
            .iter()
            .sum())
    };
    let sums = grid.par_iter().map(sum).collect::<Result<Vec<_>>>()?;
    let best = (0..grid.len()).fold(0, |best, at| if sums[at] > sums[best] { at } else { best });
    Ok(grid[best])
}

/// Adds up the progress of searches that run side by side.
pub(crate) struct Tracker<'a> {
    done: AtomicUsize,
    chromosomes: usize,
    monitor: &'a dyn Monitor,
}

impl<'a> Tracker<'a> {
    pub fn new(searches: usize, settings: &Settings, monitor: &'a dyn Monitor) -> Self {
        let grid = settings.grid().count();
        let probes = if grid > 1 { grid * PROBES } else { 0 };
        Self {
            done: AtomicUsize::new(0),
            chromosomes: searches * (probes + settings.generations * settings.population),
            monitor,
        }
    }

    fn advance(&self, chromosomes: usize) {
        let done = self.done.fetch_add(chromosomes, Ordering::Relaxed) + chromosomes;
        self.monitor.progress(done as f64 / self.chromosomes as f64);
    }
}
