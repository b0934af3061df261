//! Channels: the 7-bit values that stand for each residue. Nothing after this step knows where
//! they came from or how many there are.

use std::collections::HashMap;

use bytes::Bytes;
use protein::{AMINO_ACIDS, Chain};
use serde::{Deserialize, Serialize};

use crate::language::{LanguageModel, Projection};
use crate::{Error, EsmSettings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "source", rename_all = "lowercase", deny_unknown_fields)]
pub enum Channels {
    Pssm {
        /// Multiplies a score before the logistic function.
        score_scale: f64,
    },
    Esm(EsmSettings),
}

impl Channels {
    /// Values per residue.
    pub fn count(&self) -> usize {
        match self {
            Self::Pssm { .. } => AMINO_ACIDS.len(),
            Self::Esm(settings) => settings.count,
        }
    }

    pub fn esm(&self) -> Option<&EsmSettings> {
        match self {
            Self::Pssm { .. } => None,
            Self::Esm(settings) => Some(settings),
        }
    }
}

/// Turns chains into channels, the same way for training and for prediction.
pub(crate) enum Encoder {
    /// The value of each score, indexed by the score's byte.
    Pssm(Box<[u8; 256]>),
    Esm(Box<LanguageModel>),
    /// With no projection at hand, only these sequences have channels.
    Known(HashMap<String, Bytes>),
}

impl Encoder {
    pub fn new(channels: &Channels, projection: Option<Projection>) -> Self {
        match (channels, projection) {
            (Channels::Pssm { score_scale }, _) => Self::Pssm(Box::new(levels(*score_scale))),
            (Channels::Esm(settings), Some(projection)) => {
                Self::Esm(LanguageModel::new(settings.clone(), projection).into())
            }
            (Channels::Esm(_), None) => Self::Known(HashMap::new()),
        }
    }

    /// Says, at no cost, whether the chain has what `encode` needs.
    pub fn check(&self, chain: &Chain) -> protein::Result<()> {
        match self {
            Self::Pssm(_) => chain.require_pssm().map(drop),
            Self::Esm(_) | Self::Known(_) => Ok(()),
        }
    }

    /// Does once what many threads would otherwise each begin.
    pub fn prepare(&self) -> Result<(), Error> {
        match self {
            Self::Esm(model) => model.weights().map(drop),
            Self::Pssm(_) | Self::Known(_) => Ok(()),
        }
    }

    /// Length x channels.
    pub fn encode(&self, chain: &Chain, monitor: &dyn base::Monitor) -> Result<Vec<u8>, Error> {
        match self {
            Self::Pssm(levels) => {
                let level = |&score: &i8| levels[usize::from(score as u8)];
                Ok(chain.require_pssm()?.iter().map(level).collect())
            }
            Self::Esm(model) => model.channels(chain.seq(), monitor),
            Self::Known(known) => (known.get(chain.seq()).map(|values| values.to_vec()))
                .ok_or_else(|| Error::Task("the model has no projection".into())),
        }
    }
}

fn levels(score_scale: f64) -> [u8; 256] {
    std::array::from_fn(|byte| {
        let score = f64::from(byte as u8 as i8) * score_scale;
        (127.0 / (1.0 + libm::exp(-score))).round() as u8
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_go_through_the_logistic_function() {
        let levels = [-128i8, -5, -1, 0, 1, 3, 127].map(|s| levels(1.0)[usize::from(s as u8)]);
        assert_eq!(levels, [0, 1, 34, 64, 93, 121, 127]);
    }
}
