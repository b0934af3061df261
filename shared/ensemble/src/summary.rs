//! What a model records of its corpus.

use base::Digest;
use protein::Chain;
use serde::{Deserialize, Serialize};

use crate::Recipe;
use crate::table::mark_of;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CorpusSummary {
    /// Covers ids, sequences, the targets' labels and any profiles or embeddings, in whatever order they came.
    pub hash: Digest,
    pub chains: usize,
    pub residues: usize,
}

#[derive(Default)]
pub struct Summariser {
    digests: Vec<Digest>,
    residues: usize,
}

impl Summariser {
    /// Returns the hash of all but the id, and the labels of the recipe's targets, end to end.
    pub fn add(&mut self, recipe: &Recipe, chain: &Chain, values: &[u8]) -> (Digest, Vec<u8>) {
        let labels = Vec::from_iter(recipe.all_targets().flat_map(|target| target.labels(chain)));
        let marks = Vec::from_iter(labels.iter().copied().map(mark_of));
        let content = Digest::of_parts([chain.seq().as_bytes(), &marks, values]);
        self.digests
            .push(Digest::of_parts([chain.id().as_bytes(), &content.0]));
        self.residues += chain.len();
        (content, labels)
    }

    pub fn finish(mut self) -> CorpusSummary {
        self.digests.sort();
        CorpusSummary {
            hash: Digest::of_parts(self.digests.iter().map(|digest| digest.0.as_slice())),
            chains: self.digests.len(),
            residues: self.residues,
        }
    }
}
