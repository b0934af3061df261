//! One target of an opened model.

use std::sync::OnceLock;

use base::container::Container;

use super::manifest::StoredTarget;
use crate::ensemble::Ensemble;
use crate::stage::Stage;
use crate::votes::Tally;
use crate::{Error, Table};

/// Its members, of which a bin's are decoded when first asked, and its second stage.
pub(crate) struct Members {
    pub stored: StoredTarget,
    pub stage: Option<Stage>,
    ensembles: Vec<OnceLock<Ensemble>>,
}

impl Members {
    pub fn new(file: &Container, stored: StoredTarget) -> Result<Self, Error> {
        stored.validate().map_err(|cause| file.malformed(cause))?;
        let stage = stored.second_stage.map(|section| {
            Stage::from_bytes(&stored.outline, &file.section(section)?)
                .ok_or_else(|| file.malformed("its second stage differs from its recipe's"))
        });
        Ok(Self {
            stage: stage.transpose()?,
            ensembles: stored.ensembles.iter().map(|_| OnceLock::new()).collect(),
            stored,
        })
    }

    pub fn ensemble(&self, file: &Container, bin: usize) -> Result<&Ensemble, Error> {
        // Decoding inside `get_or_init` could deadlock: while it waits for rayon, this thread may
        // pick up another job that wants the same bin.
        if let Some(ensemble) = self.ensembles[bin].get() {
            return Ok(ensemble);
        }
        let stored = &self.stored.ensembles[bin];
        let member = |subspace: usize| Ok(file.section(stored.members[subspace].section)?);
        let decoded = Table::from_bytes(file.section(stored.table)?)
            .and_then(|table| Ensemble::decode(&self.stored.outline, bin, table, member));
        let decoded = decoded.map_err(|error| match error {
            Error::Model { .. } => error,
            cause => file.malformed(cause).into(),
        })?;
        Ok(self.ensembles[bin].get_or_init(|| decoded))
    }

    /// Of each class, for each residue of a whole chain.
    pub fn probabilities(&self, values: &[u8], votes: &[&Tally]) -> Vec<Vec<f64>> {
        let slope = self.stored.outline.recipe.probabilities.slope;
        match &self.stage {
            Some(stage) => stage.probabilities(values, votes),
            None => votes
                .iter()
                .map(|tally| tally.probabilities(slope))
                .collect(),
        }
    }
}
