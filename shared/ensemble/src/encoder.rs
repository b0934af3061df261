//! A model's way from a chain to its channels.

use std::collections::HashMap;
use std::sync::Arc;

use base::{Digest, Monitor};
use bytes::Bytes;
use esm::Embedding;
use protein::{Chain, Embeddings};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::language::LanguageModel;
use crate::{Channels, Error, Given, Levels, Projection};

/// All of a chain that decides its prediction by one model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub sequence: String,
    /// Its channels, or the vectors that they are projected from. A language model needs neither.
    pub values: Bytes,
}

impl Input {
    pub fn digest(&self) -> Digest {
        Digest::of_parts([self.sequence.as_bytes(), &self.values])
    }
}

pub(crate) enum Encoder {
    Pssm(Levels),
    Esm(Box<LanguageModel>, Projection),
    Given(Given, Projection),
    /// With no projection at hand, only the chains with these ids and sequences have channels.
    Known(HashMap<(String, String), Bytes>),
}

impl Encoder {
    pub fn new(
        channels: &Channels,
        projection: Option<Projection>,
        embeddings: Option<Arc<dyn Embeddings>>,
    ) -> Result<Self, Error> {
        let pinned = projection
            .as_ref()
            .and_then(|own| own.origin.encoder().cloned());
        Ok(
            match (
                channels,
                Given::new(channels, embeddings)?,
                projection,
                pinned,
            ) {
                (Channels::Pssm { score_scale }, ..) => Self::Pssm(Levels::new(*score_scale)),
                (Channels::Esm(settings), _, Some(projection), Some(pinned)) => Self::Esm(
                    LanguageModel::new(settings.clone(), pinned).into(),
                    projection,
                ),
                (_, Some(given), Some(projection), _) => Self::Given(given, projection),
                _ => Self::Known(HashMap::new()),
            },
        )
    }

    pub fn projection(&self) -> Option<&Projection> {
        match self {
            Self::Esm(_, projection) | Self::Given(_, projection) => Some(projection),
            Self::Pssm(_) | Self::Known(_) => None,
        }
    }

    pub fn language_model(&self) -> Option<&LanguageModel> {
        match self {
            Self::Esm(model, _) => Some(model),
            _ => None,
        }
    }

    pub fn input(&self, chain: &Chain) -> protein::Result<Input> {
        let values = match self {
            Self::Pssm(levels) => levels.channels(chain)?.into(),
            Self::Esm(..) => Bytes::new(),
            Self::Given(given, projection) => {
                (given.read(chain, Some(projection.origin.width()))?).into_bytes()
            }
            Self::Known(known) => (known.get(&(chain.id().into(), chain.seq().into())).cloned())
                .ok_or_else(|| chain.error("the model has no projection"))?,
        };
        let sequence = chain.seq().into();
        Ok(Input { sequence, values })
    }

    /// Length x channels for each chain, on the current rayon pool.
    pub fn encode(&self, inputs: &[Input], monitor: &dyn Monitor) -> Result<Vec<Vec<u8>>, Error> {
        match self {
            Self::Pssm(_) | Self::Known(_) => {
                Ok(inputs.iter().map(|input| input.values.to_vec()).collect())
            }
            Self::Esm(model, projection) => {
                let sequences = inputs.iter().map(|input| input.sequence.as_bytes());
                let embeddings = model.embed(&Vec::from_iter(sequences), monitor)?;
                (embeddings.par_iter().map(|own| projection.channels(own))).collect()
            }
            Self::Given(_, projection) => {
                let channels = |Input { sequence, values }: &Input| {
                    let width = projection.origin.width();
                    projection.channels(&Embedding::from_bytes(
                        values.clone(),
                        sequence.len(),
                        width,
                    )?)
                };
                inputs.par_iter().map(channels).collect()
            }
        }
    }
}
