//! A trained model, opened from its file.

mod assemble;
mod description;
mod manifest;

use std::{collections::HashMap, path::Path, sync::OnceLock};

use crate::{
    Digest, Error, Outline, Projection, Table, TrainingChain, channels::Encoder,
    container::Container, stage::Stage, vote::Ensemble,
};
use manifest::{FORMAT, Manifest};

pub use assemble::Assembly;
pub use description::{Description, MemberSummary};
pub use manifest::Versions;

/// Opening checks the whole file's checksum and decodes nothing else until a bin is first used.
pub struct Model {
    file: Container,
    manifest: Manifest,
    pub(crate) encoder: Encoder,
    pub(crate) stage: Option<Stage>,
    ensembles: Vec<OnceLock<Ensemble>>,
}

impl Model {
    /// Maps the file into memory.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(Container::map(path, &FORMAT)?)
    }

    /// Copies the file into memory, decodes every bin and loads any language model: for a server, whose file may be
    /// overwritten while it runs.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::new(Container::read(path, &FORMAT)?)?.decoded()
    }

    /// As `load`, from a file's bytes. `origin` names them in errors.
    pub fn from_bytes(origin: &str, bytes: bytes::Bytes) -> Result<Self, Error> {
        Self::new(Container::verify(origin.as_ref(), bytes, &FORMAT)?)?.decoded()
    }

    fn decoded(self) -> Result<Self, Error> {
        (0..self.ensembles.len()).try_for_each(|bin| self.ensemble(bin).map(drop))?;
        self.encoder.prepare()?;
        Ok(self)
    }

    /// A model that predicts only these sequences, from channels that were made elsewhere.
    pub fn with_channels(self, channels: HashMap<String, bytes::Bytes>) -> Self {
        Self {
            encoder: Encoder::Known(channels),
            ..self
        }
    }

    fn new(file: Container) -> Result<Self, Error> {
        let manifest: Manifest = file.manifest()?;
        manifest.validate().map_err(|cause| file.malformed(cause))?;
        let stage = manifest.second_stage.map(|section| {
            Stage::from_bytes(&manifest.outline.recipe, &file.section(section)?)
                .ok_or_else(|| file.malformed("its second stage differs from its recipe's"))
        });
        let channels = &manifest.outline.recipe.channels;
        let projection = manifest.projection.as_ref().map(|stored| {
            let bytes = file.section(stored.section)?;
            (channels.esm())
                .and_then(|settings| Projection::from_bytes(settings, &stored.vectors, &bytes).ok())
                .ok_or_else(|| file.malformed("its projection differs from its recipe's"))
        });
        Ok(Self {
            stage: stage.transpose()?,
            encoder: Encoder::new(channels, projection.transpose()?),
            ensembles: manifest.ensembles.iter().map(|_| OnceLock::new()).collect(),
            manifest,
            file,
        })
    }

    /// The recipe, seed, corpus, bins and subspaces.
    pub fn outline(&self) -> &Outline {
        &self.manifest.outline
    }

    pub fn checksum(&self) -> Digest {
        self.file.checksum()
    }

    /// Sorted by id.
    pub fn training_chains(&self) -> Result<Vec<TrainingChain>, Error> {
        let json = self.file.section(self.manifest.chains)?;
        Ok(serde_json::from_slice(&json).map_err(|error| self.file.malformed(error))?)
    }

    pub(crate) fn ensemble(&self, bin: usize) -> Result<&Ensemble, Error> {
        // Decoding inside `get_or_init` could deadlock: while it waits for rayon, this thread may
        // pick up another job that wants the same bin.
        if let Some(ensemble) = self.ensembles[bin].get() {
            return Ok(ensemble);
        }
        let decoded = self.decode(bin).map_err(|error| match error {
            Error::Model { .. } => error,
            cause => self.file.malformed(cause).into(),
        })?;
        Ok(self.ensembles[bin].get_or_init(|| decoded))
    }

    fn decode(&self, bin: usize) -> Result<Ensemble, Error> {
        let (outline, stored) = (self.outline(), &self.manifest.ensembles[bin]);
        let table = Table::from_bytes(self.file.section(stored.table)?)?;
        let member = |subspace: usize| Ok(self.file.section(stored.members[subspace].section)?);
        Ensemble::decode(outline, bin, table, member)
    }
}
