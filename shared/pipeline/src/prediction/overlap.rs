//! How much of a score comes from chains that the model has, in effect, already seen.

use corpus::Mmseqs;
use corpus::overlap::{Kinship, relatives, sequences};
use ensemble::TrainingChain;
use protein::Chain;
use protein::score::{Summary, Tally};
use serde::Serialize;

/// The scores with and without the chains that have a relative in training.
#[derive(Debug, Serialize)]
pub struct Overlap {
    /// By whether a chain is identical or nearly so to a training chain.
    pub near_identical: Division,
    /// By whether it is that or homologous to one. Absent without MMseqs2.
    pub homologous: Option<Division>,
    /// Why homologues are absent, if MMseqs2 was run and failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mmseqs_error: Option<String>,
    /// Each test chain that has a relative in training, with the closest.
    pub relatives: Vec<Relative>,
}

/// The test chains in two parts. A part with no chains has no scores.
#[derive(Debug, Serialize)]
pub struct Division {
    /// How many overlap.
    pub chains: usize,
    /// The scores of those alone.
    pub only: Option<Summary>,
    /// The scores of the others.
    pub without: Option<Summary>,
}

#[derive(Debug, Serialize)]
pub struct Relative {
    pub id: String,
    pub kinship: Kinship,
    pub training_id: String,
}

impl Overlap {
    /// A search that fails costs only the homologues, since the scores may have taken hours.
    pub(super) fn of(
        test: &[(&Chain, &Tally)],
        training: &[TrainingChain],
        mmseqs: Option<&Mmseqs>,
    ) -> protein::Result<Self> {
        let known: Vec<&str> = training.iter().map(|chain| chain.seq.as_str()).collect();
        let tested = sequences(test.iter().map(|&(chain, _)| chain));
        let (found, mmseqs_error) = match relatives(&tested, &known, mmseqs) {
            Ok(found) => (found, None),
            Err(error) => (relatives(&tested, &known, None)?, Some(error.to_string())),
        };
        let scored = || test.iter().zip(&found);
        let divide = |furthest: Kinship| {
            let side = |overlaps: bool| {
                let own = scored().filter(|(_, found)| {
                    found.is_some_and(|(kinship, _)| kinship <= furthest) == overlaps
                });
                Summary::of(own.map(|((_, tally), _)| *tally))
            };
            let (only, without) = (side(true), side(false));
            Division {
                chains: only.as_ref().map_or(0, |only| only.chains),
                only,
                without,
            }
        };
        let relatives = scored().filter_map(|((chain, _), found)| {
            found.map(|(kinship, index)| Relative {
                id: chain.id().into(),
                kinship,
                training_id: training[index].id.clone(),
            })
        });
        Ok(Self {
            near_identical: divide(Kinship::NearlyIdentical),
            homologous: (mmseqs.is_some() && mmseqs_error.is_none())
                .then(|| divide(Kinship::Homologous)),
            mmseqs_error,
            relatives: relatives.collect(),
        })
    }

    /// Why homologues were not looked for, if they were not.
    pub fn unchecked(&self) -> Option<&str> {
        let reason = self
            .mmseqs_error
            .as_deref()
            .unwrap_or("MMseqs2 is missing or turned off");
        self.homologous.is_none().then_some(reason)
    }

    /// Each division that was made, with what its overlapping chains are called.
    pub fn divisions(&self) -> impl Iterator<Item = (&'static str, &Division)> {
        let homologous = self
            .homologous
            .iter()
            .map(|division| ("homologous", division));
        [("near-identical", &self.near_identical)]
            .into_iter()
            .chain(homologous)
    }
}
