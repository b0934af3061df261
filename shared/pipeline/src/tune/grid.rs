//! The recipes that a search tries.

use anyhow::{Result, ensure};
use ensemble::{Overrides, Recipe};

const MAX_CANDIDATES: usize = 1000;
/// Around the recipe's C and gamma, when no values at all are given.
const DEFAULT_FACTORS: [f64; 3] = [0.5, 1.0, 2.0];

/// An empty list stands for the recipe's value.
pub struct Grid {
    pub c: Vec<f64>,
    pub gamma: Vec<f64>,
    pub features: Vec<usize>,
    pub members: Vec<usize>,
    pub window: Vec<usize>,
}

impl Grid {
    pub fn candidates(mut self, base: &Recipe) -> Result<Vec<Recipe>> {
        let sizes = [
            self.c.len(),
            self.gamma.len(),
            self.features.len(),
            self.members.len(),
        ];
        let size = sizes
            .iter()
            .chain([&self.window.len()])
            .fold(1, |size: usize, &values| size.saturating_mul(values.max(1)));
        ensure!(
            size <= MAX_CANDIDATES,
            "the grid has {size} candidates, and the limit is {MAX_CANDIDATES}"
        );
        if sizes == [0; 4] && self.window.len() < 2 {
            self.c = DEFAULT_FACTORS.map(|factor| factor * base.svm.c).into();
            self.gamma = DEFAULT_FACTORS.map(|factor| factor * base.svm.gamma).into();
        }
        let mut recipes = Vec::new();
        let shapes =
            choices(&self.window).flat_map(|own| choices(&self.members).map(move |t| (own, t)));
        for (window, members) in shapes {
            for features in choices(&self.features) {
                let features = features.or(window.map(|own| fitting(base, own)));
                for c in choices(&self.c) {
                    for gamma in choices(&self.gamma) {
                        let overrides = Overrides {
                            window,
                            members,
                            features,
                            c,
                            gamma,
                            ..Overrides::default()
                        };
                        let recipe = base.clone().with(&overrides)?;
                        if !recipes.contains(&recipe) {
                            recipes.push(recipe);
                        }
                    }
                }
            }
        }
        Ok(recipes)
    }
}

/// The recipe's r, unless that is its whole window or more than the new one has.
fn fitting(base: &Recipe, window: usize) -> usize {
    let count = base.channels.count();
    match base.features == count * base.window {
        true => count.saturating_mul(window),
        false => base.features.min(count.saturating_mul(window)),
    }
}

fn choices<T: Copy>(values: &[T]) -> impl Iterator<Item = Option<T>> {
    (0..values.len().max(1)).map(|index| values.get(index).copied())
}
