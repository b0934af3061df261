//! What a model is: `psrsm inspect`, and a server's model info.

use std::fmt;

use serde::Serialize;

use super::{Model, Versions};
use crate::{Bin, CorpusSummary, Digest, Recipe, Target};

#[derive(Debug, Serialize)]
pub struct Description<'a> {
    pub format_version: u32,
    pub versions: Versions,
    pub checksum: Digest,
    pub bytes: usize,
    pub recipe: &'a Recipe,
    pub seed: u64,
    /// The hash of the language model's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<Digest>,
    /// The values for each residue that a projection reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<usize>,
    pub corpus: &'a CorpusSummary,
    /// What it predicts. The bins and members below are those of the first, three states.
    pub targets: Vec<Target>,
    pub bins: &'a [Bin],
    pub members: Vec<MemberSummary<'a>>,
}

#[derive(Debug, Serialize)]
pub struct MemberSummary<'a> {
    /// An index into the bins.
    pub bin: usize,
    pub subspace: usize,
    pub features: &'a [usize],
    pub samples: usize,
    pub support_vectors: usize,
    pub gap: f64,
}

impl Model {
    pub fn describe(&self) -> Description<'_> {
        let outline = self.outline();
        Description {
            format_version: self.file.version(),
            versions: self.versions,
            checksum: self.checksum(),
            bytes: self.bytes().len(),
            recipe: &outline.recipe,
            seed: outline.seed,
            weights: self.vectors().map(|vectors| vectors.weights),
            width: (self.encoder.projection()).map(|projection| projection.origin.width()),
            corpus: &outline.corpus,
            targets: self.targets(),
            bins: &outline.bins,
            members: self.members(),
        }
    }

    /// Bin by bin.
    pub fn members(&self) -> Vec<MemberSummary<'_>> {
        let outline = self.outline();
        let mut summaries = Vec::new();
        for (bin, stored) in self.targets[0].stored.ensembles.iter().enumerate() {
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
}

impl fmt::Display for Description<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (megabytes, corpus) = (self.bytes as f64 / 1e6, self.corpus);
        writeln!(f, "format    {} ({megabytes:.1} MB)", self.format_version)?;
        let Versions {
            encoder,
            second_stage,
            solver,
        } = self.versions;
        writeln!(
            f,
            "versions  encoder {encoder}, second stage {second_stage}, solver {solver}"
        )?;
        writeln!(f, "checksum  {}", self.checksum)?;
        if let Some(weights) = self.weights {
            writeln!(f, "weights   {weights}")?;
        }
        if let Some(width) = self.width {
            writeln!(f, "vectors   {width} values for each residue")?;
        }
        writeln!(f, "corpus    {}", corpus.hash)?;
        writeln!(f, "chains    {}", corpus.chains)?;
        writeln!(f, "residues  {}", corpus.residues)?;
        let targets = Vec::from_iter(self.targets.iter().map(|target| target.name()));
        writeln!(f, "predicts  {}", targets.join(", "))?;
        writeln!(f, "seed      {}\n", self.seed)?;

        let header = "bin         members  chains   samples  mean support vectors  largest gap";
        writeln!(f, "{header}")?;
        let count = self.recipe.members;
        for (index, (bin, own)) in self.bins.iter().zip(self.members.chunks(count)).enumerate() {
            let numbers = format!("{}-{}", index * count, (index + 1) * count - 1);
            let vectors: f64 = own.iter().map(|m| m.support_vectors as f64).sum();
            let vectors = vectors / count as f64;
            let gap = own.iter().map(|member| member.gap).fold(0.0, f64::max);
            write!(f, "{:<11}{numbers:>8}{:8}", bin.name, bin.chains)?;
            writeln!(f, "{:10}{vectors:22.0}{gap:13.2e}", bin.samples)?;
        }
        write!(f, "\n# Recipe\n{}", self.recipe.to_toml())
    }
}
