//! What a model file says about itself.

use serde::{Deserialize, Serialize};

use crate::{
    Origin, Outline, Recipe,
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
    /// The training chains' ids and sequences, as JSON. A model that is fit to share has none.
    pub chains: Section,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second_stage: Option<Section>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub projection: Option<StoredProjection>,
    #[serde(default, skip_serializing_if = "Versions::are_first")]
    pub versions: Versions,
    /// The targets after three states, whose own parts are the keys above.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<StoredTarget>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredTarget {
    pub outline: Outline,
    pub ensembles: Vec<StoredEnsemble>,
    pub second_stage: Option<Section>,
}

/// Of the steps whose numbers are in the code and not in the recipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Versions {
    pub encoder: u32,
    pub second_stage: u32,
    /// Only training again needs this one to be the same.
    #[serde(default = "first", skip_serializing_if = "is_first")]
    pub solver: u32,
}

fn first() -> u32 {
    1
}

fn is_first(version: &u32) -> bool {
    *version == first()
}

/// Those of a model that names none.
impl Default for Versions {
    fn default() -> Self {
        Self {
            encoder: 1,
            second_stage: 1,
            solver: first(),
        }
    }
}

impl Versions {
    /// This psrsm's. A step that the recipe lacks stays at 1, so its changes never touch the model.
    pub(super) fn of(recipe: &Recipe) -> Self {
        Self {
            encoder: recipe.channels.esm().map_or(1, |_| esm::VERSION),
            second_stage: recipe.second_stage.map_or(1, |_| crate::stage::VERSION),
            solver: svm::VERSION,
        }
    }

    fn are_first(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredProjection {
    pub vectors: Origin,
    pub section: Section,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredEnsemble {
    pub table: Section,
    /// One for each of the outline's subspaces.
    pub members: Vec<StoredMember>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredMember {
    pub section: Section,
    pub support_vectors: usize,
    pub gap: f64,
}

impl StoredTarget {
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
