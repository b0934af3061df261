//! A trained model, opened from its file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use base::Digest;
use base::container::{Container, Section};
use bytes::Bytes;
use protein::Embeddings;

use super::manifest::{FORMAT, Manifest, StoredTarget, Versions};
use super::members::Members;
use crate::encoder::Encoder;
use crate::{Error, Outline, Projection, Target, TrainingChain, Vectors};

/// Opening checks the whole file's checksum and decodes nothing else until a bin is first used.
pub struct Model {
    pub(crate) file: Container,
    pub(crate) encoder: Encoder,
    /// Three states first.
    pub(crate) targets: Vec<Members>,
    pub(super) versions: Versions,
    chains: Section,
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Model({})", self.checksum())
    }
}

impl Model {
    /// Maps the file into memory.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(Container::map(path, &FORMAT)?, None)
    }

    /// Copies the file into memory, decodes every bin and loads any language model: for a server, whose file may be
    /// overwritten while it runs.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::new(Container::read(path, &FORMAT)?, None)?.decoded()
    }

    /// As `open`, from a file's bytes. `origin` names them in errors.
    pub fn from_bytes(origin: &str, bytes: Bytes) -> Result<Self, Error> {
        Self::new(Container::verify(origin.as_ref(), bytes, &FORMAT)?, None)
    }

    /// The file's.
    pub fn bytes(&self) -> &Bytes {
        self.file.bytes()
    }

    /// The same model, which finds each chain's vectors here.
    pub fn with_embeddings(&self, embeddings: Arc<dyn Embeddings>) -> Result<Self, Error> {
        Self::new(self.file.clone(), Some(embeddings))
    }

    /// Those of its language model, if it has one.
    pub fn vectors(&self) -> Option<&Vectors> {
        Some(&self.encoder.language_model()?.vectors)
    }

    /// That model's, loaded on first use.
    pub fn weights(&self) -> Result<Option<&esm::Weights>, Error> {
        (self.encoder.language_model().map(|model| model.weights())).transpose()
    }

    /// Takes another machine's [`weights`](Self::weights), so that it need not find its own.
    pub fn take_weights(&self, weights: esm::Weights) {
        if let Some(model) = self.encoder.language_model() {
            model.take_weights(weights);
        }
    }

    /// Does now what the first prediction would.
    pub fn prepare(&self) -> Result<(), Error> {
        for target in &self.targets {
            (0..target.stored.ensembles.len())
                .try_for_each(|bin| target.ensemble(&self.file, bin).map(drop))?;
        }
        self.weights().map(drop)
    }

    fn decoded(self) -> Result<Self, Error> {
        self.prepare().map(|()| self)
    }

    /// A model that predicts only the chains with these ids and sequences, from channels that were made elsewhere.
    pub fn with_channels(self, channels: HashMap<(String, String), Bytes>) -> Self {
        Self {
            encoder: Encoder::Known(channels),
            ..self
        }
    }

    fn new(file: Container, embeddings: Option<Arc<dyn Embeddings>>) -> Result<Self, Error> {
        let Manifest {
            outline,
            ensembles,
            chains,
            second_stage,
            projection,
            versions,
            targets,
        } = file.manifest()?;
        let solver = versions.solver;
        if versions
            != (Versions {
                solver,
                ..Versions::of(&outline.recipe)
            })
        {
            return Err(file
                .malformed(format!("it needs a psrsm that has {versions:?}"))
                .into());
        }
        let (recipe, first) = (
            outline.recipe.clone(),
            StoredTarget {
                outline,
                ensembles,
                second_stage,
            },
        );
        let targets = [first]
            .into_iter()
            .chain(targets)
            .map(|stored| Members::new(&file, stored));
        let targets = targets.collect::<Result<Vec<_>, _>>()?;
        let mut outlines = targets
            .iter()
            .map(|target| &target.stored.outline)
            .enumerate();
        if !outlines
            .all(|(place, own)| own.recipe == recipe && own.target.is_three() == (place == 0))
        {
            return Err(file
                .malformed("its targets differ from its recipe's")
                .into());
        }
        let projection = projection.map(|stored| {
            let bytes = file.section(stored.section)?;
            (recipe.channels.projection())
                .and_then(|settings| {
                    Projection::from_bytes(&settings, &stored.vectors, &bytes).ok()
                })
                .ok_or_else(|| file.malformed("its projection differs from its recipe's"))
        });
        let encoder = Encoder::new(&recipe.channels, projection.transpose()?, embeddings)?;
        Ok(Self {
            file,
            encoder,
            targets,
            versions,
            chains,
        })
    }

    /// The recipe, seed and corpus, and the bins and subspaces of three states.
    pub fn outline(&self) -> &Outline {
        &self.targets[0].stored.outline
    }

    /// What it predicts: those of its recipe's targets that its corpus had labels for.
    pub fn targets(&self) -> Vec<Target> {
        self.targets
            .iter()
            .map(|target| target.stored.outline.target)
            .collect()
    }

    pub fn checksum(&self) -> Digest {
        self.file.checksum()
    }

    /// Sorted by id. A model that is fit to share has none.
    pub fn training_chains(&self) -> Result<Vec<TrainingChain>, Error> {
        let json = self.file.section(self.chains)?;
        Ok(serde_json::from_slice(&json).map_err(|error| self.file.malformed(error))?)
    }
}
