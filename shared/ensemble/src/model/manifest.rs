//! What a model file says about itself.

use serde::{Deserialize, Serialize};

use crate::{
    Outline, Vectors,
    container::{Format, Section},
};

pub(super) const FORMAT: Format = Format {
    magic: *b"PSRSMSS\n",
    version: 1,
    name: "secondary structure model",
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Manifest {
    pub outline: Outline,
    /// One for each of the outline's bins.
    pub ensembles: Vec<StoredEnsemble>,
    /// The training chains' ids and sequences, as JSON.
    pub chains: Section,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second_stage: Option<Section>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub projection: Option<StoredProjection>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredProjection {
    pub vectors: Vectors,
    pub section: Section,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredEnsemble {
    pub table: Section,
    /// One for each of the outline's subspaces.
    pub members: Vec<StoredMember>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredMember {
    pub section: Section,
    pub support_vectors: usize,
    pub gap: f64,
}

impl Manifest {
    pub fn validate(&self) -> Result<(), String> {
        self.outline.validate()?;
        let whole = |stored: &StoredEnsemble| stored.members.len() == self.outline.subspaces.len();
        if self.ensembles.len() != self.outline.bins.len() || !self.ensembles.iter().all(whole) {
            return Err("it lacks some of its members".into());
        }
        if self.second_stage.is_some() != self.outline.recipe.second_stage.is_some() {
            return Err("it and its recipe disagree on having a second stage".into());
        }
        Ok(())
    }
}
