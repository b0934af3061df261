//! A trained model, opened from its file.

mod assemble;
mod manifest;

use std::{path::Path, sync::OnceLock};

use rayon::prelude::*;
use serde::Serialize;

use crate::{
    Digest, Error, Member, Outline, Table, TrainingChain, channels::Encoder, container::Container,
    vote::Ensemble,
};
use manifest::{FORMAT, Manifest};

pub use assemble::assemble;

/// Opening checks the whole file's checksum and decodes nothing else until a bin is first used.
pub struct Model {
    file: Container,
    manifest: Manifest,
    pub(crate) encoder: Encoder,
    ensembles: Vec<OnceLock<Ensemble>>,
}

/// What `psrsm inspect` says of a member.
#[derive(Debug, Serialize)]
pub struct MemberSummary<'a> {
    pub bin: usize,
    pub subspace: usize,
    pub features: &'a [usize],
    pub samples: usize,
    pub support_vectors: usize,
    pub gap: f64,
}

impl Model {
    /// Maps the file into memory.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(Container::map(path, &FORMAT)?)
    }

    /// Copies the file into memory and decodes every bin: for a server, whose file may be
    /// overwritten while it runs.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let model = Self::new(Container::read(path, &FORMAT)?)?;
        (0..model.ensembles.len()).try_for_each(|bin| model.ensemble(bin).map(drop))?;
        Ok(model)
    }

    fn new(file: Container) -> Result<Self, Error> {
        let manifest: Manifest = file.manifest()?;
        manifest.validate().map_err(|cause| file.malformed(cause))?;
        Ok(Self {
            encoder: Encoder::new(&manifest.outline.recipe.channels),
            ensembles: manifest.ensembles.iter().map(|_| OnceLock::new()).collect(),
            manifest,
            file,
        })
    }

    /// The recipe, seed, corpus, bins and subspaces.
    pub fn outline(&self) -> &Outline {
        &self.manifest.outline
    }

    pub fn format_version(&self) -> u32 {
        FORMAT.version
    }

    pub fn checksum(&self) -> Digest {
        self.file.checksum()
    }

    /// The file's length in bytes.
    pub fn size(&self) -> usize {
        self.file.size()
    }

    /// Bin by bin.
    pub fn members(&self) -> Vec<MemberSummary<'_>> {
        let outline = self.outline();
        let mut summaries = Vec::new();
        for (bin, stored) in self.manifest.ensembles.iter().enumerate() {
            for (subspace, member) in stored.members.iter().enumerate() {
                summaries.push(MemberSummary {
                    bin,
                    subspace,
                    features: &outline.subspaces[subspace],
                    samples: outline.bins[bin].samples,
                    support_vectors: member.support_vectors,
                    gap: member.gap,
                });
            }
        }
        summaries
    }

    /// A member and the table that it was trained on. Panics unless `members` lists it.
    pub fn member(&self, bin: usize, subspace: usize) -> Result<(&Member, &Table), Error> {
        let ensemble = self.ensemble(bin)?;
        Ok((&ensemble.members[subspace], &ensemble.table))
    }

    /// Sorted by id.
    pub fn training_chains(&self) -> Result<Vec<TrainingChain>, Error> {
        let json = self.file.section(self.manifest.chains)?;
        serde_json::from_slice(&json).map_err(|error| self.file.malformed(error))
    }

    pub(crate) fn ensemble(&self, bin: usize) -> Result<&Ensemble, Error> {
        // Decoding inside `get_or_init` could deadlock: while it waits for rayon, this thread may
        // pick up another job that wants the same bin.
        if let Some(ensemble) = self.ensembles[bin].get() {
            return Ok(ensemble);
        }
        let decoded = self.decode(bin).map_err(|error| match error {
            Error::Model { .. } => error,
            cause => self.file.malformed(cause),
        })?;
        Ok(self.ensembles[bin].get_or_init(|| decoded))
    }

    fn decode(&self, bin: usize) -> Result<Ensemble, Error> {
        let (outline, stored) = (self.outline(), &self.manifest.ensembles[bin]);
        let table = Table::from_bytes(self.file.section(stored.table)?)?;
        if table.shape() != (outline.recipe.channels.count(), outline.recipe.window) {
            return Err(Error::Table("its shape differs from the recipe's".into()));
        }
        let samples = table.labels().len();
        let members = (stored.members.par_iter().enumerate())
            .map(|(subspace, stored)| {
                let member = Member::from_bytes(&self.file.section(stored.section)?)?;
                outline.task(bin, subspace).check_shape(&member, samples)?;
                Ok(member)
            })
            .collect::<Result<_, Error>>()?;
        Ok(Ensemble { table, members })
    }
}
