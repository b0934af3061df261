//! Features with their labels and folds, and the way they become the SVM's rows.

use serde::{Deserialize, Serialize};
use svm::{Params, Rows};

use crate::{FEATURES, Features, Result};

/// Whatever is fitted or chosen from these knows nothing of any other chain.
#[derive(Debug, Clone, Default)]
pub(crate) struct Samples {
    pub classes: usize,
    pub features: Vec<Features>,
    pub labels: Vec<u8>,
    pub folds: Vec<u8>,
}

impl Samples {
    /// Those outside the fold, and those in it.
    pub fn split(&self, fold: u8) -> [Self; 2] {
        let mut parts = [(); 2].map(|()| Self {
            classes: self.classes,
            ..Self::default()
        });
        for (sample, &own) in self.folds.iter().enumerate() {
            let part = &mut parts[usize::from(own == fold)];
            part.features.push(self.features[sample]);
            part.labels.push(self.labels[sample]);
            part.folds.push(own);
        }
        parts
    }

    /// Each sample's label according to an SVM trained on the other folds.
    pub fn cross_validate(&self, weights: &Features, params: &Params) -> Result<Vec<u8>> {
        let values = Scaling::fit(&self.features).rows(&self.features, weights);
        let (rows, labels) = (Rows::real(&values, FEATURES)?, &self.labels);
        Ok(svm::cross_validate(
            &rows,
            labels,
            self.classes,
            &self.folds,
            params,
        )?)
    }
}

/// Maps each feature's range in training to 0..1. Other chains may fall outside.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    lowest: Features,
    highest: Features,
}

impl Scaling {
    pub fn fit(all: &[Features]) -> Self {
        let (mut lowest, mut highest) = ([f64::MAX; FEATURES], [f64::MIN; FEATURES]);
        for features in all {
            for p in 0..FEATURES {
                lowest[p] = lowest[p].min(features[p]);
                highest[p] = highest[p].max(features[p]);
            }
        }
        Self { lowest, highest }
    }

    /// Scaled and weighted, one row after another. A feature that never varied counts for nothing.
    pub fn rows(&self, all: &[Features], weights: &Features) -> Vec<f32> {
        let factors: Features = std::array::from_fn(|p| match self.highest[p] - self.lowest[p] {
            0.0 => 0.0,
            range => weights[p] / range,
        });
        let row = |features: &Features| -> [f32; FEATURES] {
            std::array::from_fn(|p| ((features[p] - self.lowest[p]) * factors[p]) as f32)
        };
        all.iter().map(row).collect::<Vec<_>>().into_flattened()
    }
}
