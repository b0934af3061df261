//! What a command wants from its input.

use crate::residues::nucleic;
use crate::{Chain, Result};

/// A FASTA file's letters cannot tell whether it holds chains, an alignment or labels, so this does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Need {
    /// For a sequence-only model: each record is a chain.
    Sequences,
    /// For a profile model: rows that line up around gaps are an alignment.
    Profiles,
    /// For a class model: each record is a string of states.
    Labels,
    /// For a corpus, which takes all three.
    #[default]
    Corpus,
}

impl Need {
    /// Whether a model with this need can predict a chain.
    pub fn check(self, chain: &Chain) -> Result<()> {
        nucleic::check(chain.seq().as_bytes(), "").map_err(|error| error.in_chain(chain.id()))?;
        match self {
            Self::Profiles => chain.require_pssm().map(drop),
            _ => Ok(()),
        }
    }
}
