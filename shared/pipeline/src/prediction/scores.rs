//! One chain's scores.

use anyhow::Result;
use base::Digest;
use ensemble::Target;
use protein::score::{Summary, Tally};
use protein::{Chain, Prediction};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct ChainScores {
    pub id: String,
    pub length: usize,
    /// Of the model, if a model was scored.
    pub bin: Option<usize>,
    /// Those with a label.
    pub residues: u64,
    pub q3: f64,
    pub sov99: f64,
    #[serde(skip)]
    pub tally: Tally,
    #[serde(skip)]
    pub(super) key: Digest,
}

/// Two corpora may use one id for two chains.
pub(super) fn key_of(chain: &Chain) -> Digest {
    Digest::of_parts([chain.id(), chain.seq()].map(str::as_bytes))
}

impl ChainScores {
    /// `None` if the chain's labels are all `?`.
    pub(super) fn of(
        chain: &Chain,
        prediction: &Prediction,
        bin: Option<usize>,
    ) -> Result<Option<Self>> {
        let mut tally = Tally::of(chain.require_labels()?, prediction.states());
        let letters = prediction.ss8().unwrap_or_default().bytes();
        for (predicted, class) in letters.zip(Target::Eight.labels(chain)) {
            if let Some(&label) = Target::LETTERS.get(usize::from(class)) {
                tally.add_eight(predicted == label);
            }
        }
        let resolved = chain.resolved().unwrap_or_default();
        for (predicted, is_resolved) in prediction.disordered().into_iter().flatten().zip(resolved)
        {
            tally.add_disorder(!is_resolved, predicted);
        }
        Ok(tally.q3().zip(tally.sov99()).map(|(q3, sov99)| Self {
            id: chain.id().into(),
            length: chain.len(),
            bin,
            residues: tally.residues(),
            q3,
            sov99,
            tally,
            key: key_of(chain),
        }))
    }
}

pub(super) fn summary_of_bin(chains: &[ChainScores], bin: usize) -> Option<Summary> {
    let own = chains.iter().filter(|chain| chain.bin == Some(bin));
    Summary::of(own.map(|chain| &chain.tally))
}
