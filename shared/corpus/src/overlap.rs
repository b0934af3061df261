//! Which test chains a model has, in effect, already seen.

use protein::Result;
use serde::Serialize;

use crate::{Mmseqs, identity};

/// From the closest to the most distant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kinship {
    Identical,
    NearlyIdentical,
    Homologous,
}

impl std::fmt::Display for Kinship {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Identical => "identical",
            Self::NearlyIdentical => "nearly identical",
            Self::Homologous => "homologous",
        })
    }
}

/// For each test sequence, its closest kind of relative in training, if any, and that relative's index.
///
/// Homologues are looked for only with `mmseqs`.
pub fn relatives(
    test: &[&str],
    training: &[&str],
    mmseqs: Option<&Mmseqs>,
) -> Result<Vec<Option<(Kinship, usize)>>> {
    let mut relatives = vec![None; test.len()];
    for (query, target) in identity::pairs(test, training) {
        let kinship = if test[query] == training[target] {
            Kinship::Identical
        } else {
            Kinship::NearlyIdentical
        };
        let closest = relatives[query].get_or_insert((kinship, target));
        *closest = (kinship, target).min(*closest);
    }
    if let Some(mmseqs) = mmseqs.filter(|_| relatives.contains(&None)) {
        for hit in mmseqs.search(test, training)? {
            relatives[hit.query].get_or_insert((Kinship::Homologous, hit.target));
        }
    }
    Ok(relatives)
}

/// Every pair of a query and a target that are identical, nearly so, or homologous.
pub(crate) fn related_pairs(
    queries: &[&str],
    targets: &[&str],
    mmseqs: &Mmseqs,
) -> Result<Vec<(usize, usize)>> {
    let mut pairs = identity::pairs(queries, targets);
    pairs.extend(
        mmseqs
            .search(queries, targets)?
            .iter()
            .map(|hit| (hit.query, hit.target)),
    );
    Ok(pairs)
}

pub fn sequences<'a>(chains: impl IntoIterator<Item = &'a protein::Chain>) -> Vec<&'a str> {
    chains.into_iter().map(protein::Chain::seq).collect()
}
