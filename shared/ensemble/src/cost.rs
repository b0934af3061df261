//! What predicting costs, before it starts. No figure depends on the machine.

use crate::{Error, Model, stage};

/// What a multiply-add in floats costs, in the unit of `svm::work_per_second`.
pub const FLOAT_WORK: f64 = 9.0;

/// A residue's votes, probabilities and inputs to a second stage.
const RESIDUE_BYTES: usize = 2000;

impl Model {
    /// For one chain, in the unit of `svm::work_per_second`. It loads any language model.
    pub fn work(&self, sequence: &str) -> Result<f64, Error> {
        let outline = self.outline();
        let part = outline.bins[outline.bin_of(sequence.as_bytes())]
            .parts
            .start;
        let mut weights = self.encoder.projection().map_or(0, |own| own.weights());
        let mut support_vectors = 0;
        for target in self.targets.iter().map(|target| &target.stored) {
            let members = &target.ensembles[target.outline.bin_holding(part)].members;
            support_vectors += members.iter().map(|own| own.support_vectors).sum::<usize>();
            weights += stage::weights(&target.outline);
        }
        let voting = support_vectors as f64 * svm::kernel_work(outline.recipe.features);
        let encoding = self.encoder_cost()?.map_or(0.0, |(cost, layers)| {
            cost.work(sequence.len(), layers.last().copied().unwrap_or(0))
        });
        Ok(encoding + sequence.len() as f64 * (voting + FLOAT_WORK * weights as f64))
    }

    /// Peak bytes for a batch of this many residues, with the model and any language model.
    pub fn memory(&self, residues: usize) -> Result<u64, Error> {
        let encoder = self.encoder_cost()?;
        let encoder = encoder.map_or(0, |(cost, layers)| cost.memory(residues, layers.len()));
        Ok(encoder + (4 * self.bytes().len() + RESIDUE_BYTES * residues) as u64)
    }

    fn encoder_cost(&self) -> Result<Option<(esm::Cost, &[usize])>, Error> {
        let both = self.weights()?.zip(self.vectors());
        Ok(both.map(|(weights, own)| (weights.shape().at(own.precision), &own.layers[..])))
    }
}
