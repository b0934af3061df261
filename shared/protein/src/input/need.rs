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
    /// Whether a model with this need can predict a chain. `is_sent` says that it came to a server,
    /// whose client has no flags to give.
    pub fn check(self, chain: &Chain, is_sent: bool) -> Result<()> {
        nucleic::check(chain.seq().as_bytes(), "").map_err(|error| error.in_chain(chain.id()))?;
        match self {
            Self::Profiles if is_sent && chain.pssm().is_none() => Err(chain.error(
                "has no profile, which this server's model needs; send the protein's PSI-BLAST \
                 PSSM or an alignment of its family instead, or use a server that needs only sequences",
            )),
            Self::Profiles => chain.require_pssm().map(drop),
            _ => Ok(()),
        }
    }
}
