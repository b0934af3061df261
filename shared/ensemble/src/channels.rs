//! Channels: the 7-bit values that stand for each residue. Nothing after this step knows where
//! they came from or how many there are.

use std::collections::HashMap;

use base::Monitor;
use bytes::Bytes;
use protein::{AMINO_ACIDS, Chain};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::language::{EsmSettings, LanguageModel, Projection};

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
    Pssm(Levels),
    Esm(Box<LanguageModel>),
    /// With no projection at hand, only these sequences have channels.
    Known(HashMap<String, Bytes>),
}

impl Encoder {
    pub fn new(channels: &Channels, projection: Option<Projection>) -> Self {
        match (channels, projection) {
            (Channels::Pssm { score_scale }, _) => Self::Pssm(Levels::new(*score_scale)),
            (Channels::Esm(settings), Some(projection)) => {
                Self::Esm(LanguageModel::new(settings.clone(), projection).into())
            }
            (Channels::Esm(_), None) => Self::Known(HashMap::new()),
        }
    }

    pub fn projection(&self) -> Option<&Projection> {
        match self {
            Self::Esm(model) => Some(&model.projection),
            Self::Pssm(_) | Self::Known(_) => None,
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

    /// Length x channels for each chain, on the current rayon pool.
    pub fn encode(&self, chains: &[Chain], monitor: &dyn Monitor) -> Result<Vec<Vec<u8>>, Error> {
        let sequences = chains.iter().map(Chain::seq);
        match self {
            Self::Pssm(levels) => chains.iter().map(|c| Ok(levels.channels(c)?)).collect(),
            Self::Esm(model) => {
                model.channels(&Vec::from_iter(sequences.map(str::as_bytes)), monitor)
            }
            Self::Known(known) => (sequences.map(|seq| Some(known.get(seq)?.to_vec())))
                .collect::<Option<_>>()
                .ok_or_else(|| Error::Task("the model has no projection".into())),
        }
    }
}

/// The channel's value for each PSSM score, indexed by the score's byte.
pub struct Levels(Box<[u8; 256]>);

impl Levels {
    pub fn new(score_scale: f64) -> Self {
        Self(Box::new(std::array::from_fn(|byte| {
            let score = f64::from(byte as u8 as i8) * score_scale;
            (127.0 / (1.0 + libm::exp(-score))).round() as u8
        })))
    }

    pub fn channels(&self, chain: &Chain) -> protein::Result<Vec<u8>> {
        let level = |&score: &i8| self.0[usize::from(score as u8)];
        Ok(chain.require_pssm()?.iter().map(level).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_go_through_the_logistic_function() {
        let levels =
            [-128i8, -5, -1, 0, 1, 3, 127].map(|s| Levels::new(1.0).0[usize::from(s as u8)]);
        assert_eq!(levels, [0, 1, 34, 64, 93, 121, 127]);
    }
}
