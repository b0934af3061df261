//! One thing that a file holds.

use crate::alignment::Alignment;
use crate::structure::{Backbone, Polymer};
use crate::{Chain, Error, Labels, Result};

#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    /// A sequence, perhaps with labels or a profile.
    Chain {
        chain: Chain,
        /// What a user should know of how its sequence came about.
        caveat: Option<String>,
    },
    /// Labels that came with no sequence.
    Labels {
        id: String,
        labels: Labels,
    },
    Alignment(Alignment),
    /// Each protein chain with its id. They stay together, because a sheet can span chains.
    Structure(Vec<(String, Polymer, Vec<Backbone>)>),
    /// A record that gives nothing, and why.
    Unusable {
        id: String,
        reason: Error,
    },
    /// What a user should know of how the file or a record was read.
    Caveat(Error),
}

impl From<Chain> for Entry {
    fn from(chain: Chain) -> Self {
        Self::Chain {
            chain,
            caveat: None,
        }
    }
}

impl Entry {
    /// A chain, or the reason that the record of this id is none.
    pub(super) fn of(id: &str, chain: Result<Chain>) -> Self {
        chain.map_or_else(|reason| Self::unusable(id, reason), Self::from)
    }

    pub(super) fn unusable(id: &str, reason: Error) -> Self {
        Self::Unusable {
            id: id.into(),
            reason,
        }
    }
}
