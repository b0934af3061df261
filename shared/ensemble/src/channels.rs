//! Channels: the 7-bit values that stand for each residue. Nothing after this step knows where
//! they came from or how many there are.

use protein::{AMINO_ACIDS, Chain};
use serde::{Deserialize, Serialize};

use crate::language::EsmSettings;
use crate::projection::ProjectionSettings;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "source", rename_all = "lowercase", deny_unknown_fields)]
pub enum Channels {
    Pssm {
        /// Multiplies a score before the logistic function.
        score_scale: f64,
    },
    Esm(EsmSettings),
    /// Projected from a stretch of the PSSM.
    Profile(ProjectionSettings),
    /// Projected from vectors that the user brings.
    Embeddings(ProjectionSettings),
}

impl Channels {
    /// Values per residue.
    pub fn count(&self) -> usize {
        match self {
            Self::Pssm { .. } => AMINO_ACIDS.len(),
            Self::Esm(settings) => settings.count * settings.networks,
            Self::Profile(settings) | Self::Embeddings(settings) => {
                settings.count * settings.networks
            }
        }
    }

    /// The same with a single network, which is all that the fitting of one depends on.
    pub fn of_one_network(&self) -> Self {
        let mut one = self.clone();
        match &mut one {
            Self::Pssm { .. } => {}
            Self::Esm(settings) => settings.networks = 1,
            Self::Profile(settings) | Self::Embeddings(settings) => settings.networks = 1,
        }
        one
    }

    pub fn needs_pssm(&self) -> bool {
        matches!(self, Self::Pssm { .. } | Self::Profile(_))
    }

    pub fn esm(&self) -> Option<&EsmSettings> {
        match self {
            Self::Esm(settings) => Some(settings),
            _ => None,
        }
    }

    /// If the channels come from one.
    pub fn projection(&self) -> Option<ProjectionSettings> {
        match self {
            Self::Pssm { .. } => None,
            Self::Esm(settings) => Some(ProjectionSettings {
                count: settings.count,
                networks: settings.networks,
                hidden: settings.hidden,
                dropout: settings.dropout,
                epochs: settings.epochs,
                dilations: settings.dilations.clone(),
                weight_bits: settings.weight_bits,
                optimizer: settings.optimizer,
            }),
            Self::Profile(settings) | Self::Embeddings(settings) => Some(settings.clone()),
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
