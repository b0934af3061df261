//! Which test chains a model has, in effect, already seen.

use protein::Result;
use serde::Serialize;

use crate::Mmseqs;
use crate::identity::{Index, is_near};
use crate::sets::DisjointSets;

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
    let near =
        Index::new(training).find(test, |query, target| is_near(test[query], training[target]));
    let relative = |(query, target): (&&str, Option<usize>)| match target? {
        target if *query == training[target] => Some((Kinship::Identical, target)),
        target => Some((Kinship::NearlyIdentical, target)),
    };
    let mut relatives = Vec::from_iter(test.iter().zip(near).map(relative));
    if let Some(mmseqs) = mmseqs.filter(|_| relatives.contains(&None)) {
        for hit in mmseqs.search(test, training)? {
            relatives[hit.query].get_or_insert((Kinship::Homologous, hit.target));
        }
    }
    Ok(relatives)
}

/// Pairs of a query and a target that are identical, nearly so, or homologous: at least one for each
/// target that is in any.
pub(crate) fn related_pairs(
    queries: &[&str],
    targets: &[&str],
    mmseqs: &Mmseqs,
) -> Result<Vec<(usize, usize)>> {
    let near = Index::new(queries).find(targets, |target, query| {
        is_near(queries[query], targets[target])
    });
    let near = near.into_iter().enumerate();
    let mut pairs = Vec::from_iter(near.filter_map(|(target, query)| Some((query?, target))));
    pairs.extend(
        mmseqs
            .search(queries, targets)?
            .iter()
            .map(|hit| (hit.query, hit.target)),
    );
    Ok(pairs)
}

/// For each sequence, the first of those that identical or nearly identical ones link it to.
pub fn families(sequences: &[&str]) -> Vec<usize> {
    let mut sets = DisjointSets::new(sequences.len());
    // Borůvka's method: each looks for one relative outside its family, until none finds any.
    let mut seeking = Vec::from_iter(0..sequences.len());
    loop {
        let leaders = Vec::from_iter((0..sequences.len()).map(|index| sets.leader(index)));
        if seeking.is_empty() {
            return leaders;
        }
        // In this order a family is a range, which a search can pass over at no cost.
        let mut order = Vec::from_iter(0..sequences.len());
        order.sort_by_key(|&index| leaders[index]);
        let start = |leader| order.partition_point(|&index| leaders[index] < leader);
        let pick = |indices: &[usize]| Vec::from_iter(indices.iter().map(|&at| sequences[at]));
        let (queries, targets) = (pick(&seeking), pick(&order));
        let found = Index::new(&targets).find_outside(
            &queries,
            |query| start(leaders[seeking[query]])..start(leaders[seeking[query]] + 1),
            |query, target| is_near(queries[query], targets[target]),
        );
        let links = seeking.into_iter().zip(found);
        let links = Vec::from_iter(links.filter_map(|(index, found)| Some((index, order[found?]))));
        links.iter().for_each(|&(a, b)| sets.join(a, b));
        seeking = Vec::from_iter(links.into_iter().map(|(index, _)| index));
    }
}

pub fn sequences<'a>(chains: impl IntoIterator<Item = &'a protein::Chain>) -> Vec<&'a str> {
    chains.into_iter().map(protein::Chain::seq).collect()
}
