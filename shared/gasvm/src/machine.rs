//! A trained SVM with all that it needs to label other chains.

use svm::{Classifier, Params, Rows};

use crate::samples::{Samples, Scaling};
use crate::{FEATURES, Features, Result};

pub(crate) struct Machine {
    pub classes: usize,
    pub scaling: Scaling,
    pub weights: Features,
    /// The training rows, scaled and weighted.
    pub rows: Vec<f32>,
    pub classifier: Classifier,
}

impl Machine {
    pub fn train(samples: &Samples, weights: &Features, params: &Params) -> Result<Self> {
        let (classes, scaling) = (samples.classes, Scaling::fit(&samples.features));
        let rows = scaling.rows(&samples.features, weights);
        let training = Rows::real(&rows, FEATURES)?;
        Ok(Self {
            classifier: svm::train(&training, &samples.labels, classes, params, &())?,
            weights: *weights,
            classes,
            scaling,
            rows,
        })
    }

    pub fn predict(&self, features: &[Features]) -> Result<Vec<u8>> {
        let queries = self.scaling.rows(features, &self.weights);
        let training = Rows::real(&self.rows, FEATURES)?;
        let decisions = (self.classifier).decide(&training, &Rows::real(&queries, FEATURES)?)?;
        let votes = decisions.outer_iter();
        Ok(votes
            .map(|row| svm::vote(&row.to_vec(), self.classes) as u8)
            .collect())
    }
}
