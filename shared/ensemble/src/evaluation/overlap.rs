//! How much of a score comes from chains that the model has, in effect, already seen.

use std::fmt::{self, Display, Formatter};

use corpus::Mmseqs;
use corpus::overlap::{Kinship, relatives, sequences};
use protein::Chain;
use protein::score::Summary;
use serde::Serialize;

use super::Evaluation;
use crate::{Error, Model};

#[derive(Debug, Serialize)]
pub struct Overlap {
    /// By whether a chain is identical or nearly so to a training chain.
    pub near_identical: Division,
    /// By whether it is that or homologous to one. Absent without MMseqs2.
    pub homologous: Option<Division>,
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

impl Model {
    /// `evaluation` is this model's of `chains`.
    pub fn overlap(
        &self,
        chains: &[Chain],
        evaluation: &Evaluation,
        mmseqs: Option<&Mmseqs>,
    ) -> Result<Overlap, Error> {
        let training = self.training_chains()?;
        let known: Vec<&str> = training.iter().map(|chain| chain.seq.as_str()).collect();
        let is_scored = |chain: &&Chain| chain.is_labelled();
        let found = relatives(&sequences(chains.iter().filter(is_scored)), &known, mmseqs)?;
        let scored = || evaluation.per_chain.iter().zip(&found);
        let divide = |furthest: Kinship| {
            let side = |overlaps: bool| {
                let own = scored().filter(|(_, found)| {
                    found.is_some_and(|(kinship, _)| kinship <= furthest) == overlaps
                });
                Summary::of(own.map(|(scores, _)| &scores.tally))
            };
            let (only, without) = (side(true), side(false));
            Division {
                chains: only.as_ref().map_or(0, |only| only.chains),
                only,
                without,
            }
        };
        let relatives = scored().filter_map(|(scores, found)| {
            found.map(|(kinship, index)| Relative {
                id: scores.id.clone(),
                kinship,
                training_id: training[index].id.clone(),
            })
        });
        Ok(Overlap {
            near_identical: divide(Kinship::NearlyIdentical),
            homologous: mmseqs.map(|_| divide(Kinship::Homologous)),
            relatives: relatives.collect(),
        })
    }
}

impl Overlap {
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

impl Display for Overlap {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "\noverlap with training    chains  residues      Q3  mean Q3  SOV'99"
        )?;
        for (name, division) in self.divisions() {
            let mut row = |name: &str, scores: &Option<Summary>| match scores {
                Some(s) => writeln!(
                    f,
                    "{name:<24}{:7}{:10}{:8.2}{:9.2}{:8.2}",
                    s.chains, s.residues, s.q3, s.mean_q3, s.sov99
                ),
                None => writeln!(f, "{name:<24}{:7}", 0),
            };
            row(name, &division.only)?;
            if division.chains > 0 {
                row("  without them", &division.without)?;
            }
        }
        if self.homologous.is_none() {
            writeln!(f, "{:<24}not checked (needs MMseqs2)", "homologous")?;
        }
        Ok(())
    }
}
