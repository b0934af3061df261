//! Channels: the 7-bit values that stand for each residue. Nothing after this step knows where
//! they came from or how many there are.

use protein::{AMINO_ACIDS, Chain};
use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Channels {
    pub source: Source,
    /// Multiplies a PSSM score before the logistic function.
    pub score_scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Pssm,
}

impl Channels {
    /// Values per residue.
    pub fn count(&self) -> usize {
        match self.source {
            Source::Pssm => AMINO_ACIDS.len(),
        }
    }
}

/// Turns chains into channels, the same way for training and for prediction.
pub(crate) struct Encoder {
    /// The value of each score, indexed by the score's byte.
    levels: [u8; 256],
}

impl Encoder {
    pub fn new(channels: &Channels) -> Self {
        let levels = std::array::from_fn(|byte| {
            let score = f64::from(byte as u8 as i8) * channels.score_scale;
            (127.0 / (1.0 + libm::exp(-score))).round() as u8
        });
        Self { levels }
    }

    /// Says, at no cost, whether the chain has what `encode` needs.
    pub fn check(&self, chain: &Chain) -> protein::Result<()> {
        chain.require_pssm().map(drop)
    }

    /// Length x channels.
    pub fn encode(&self, chain: &Chain) -> Result<Vec<u8>, Error> {
        let pssm = chain.require_pssm()?;
        let level = |&score: &i8| self.levels[usize::from(score as u8)];
        Ok(pssm.iter().map(level).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_go_through_the_logistic_function() {
        let encoder = Encoder::new(&crate::Recipe::paper().channels);
        let levels = [-128i8, -5, -1, 0, 1, 3, 127].map(|s| encoder.levels[usize::from(s as u8)]);
        assert_eq!(levels, [0, 1, 34, 64, 93, 121, 127]);
    }
}
