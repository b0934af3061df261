//! `corpus split`: a training and a test set with no homologues between them.

use std::collections::HashSet;

use base::Sampler;
use protein::{Chain, Error, Result};

use crate::Mmseqs;
use crate::overlap::{families, sequences};
use crate::sets::DisjointSets;

pub struct Split {
    pub train: Vec<Chain>,
    pub test: Vec<Chain>,
    /// Sets of chains that are linked by homology, directly or through others.
    pub families: usize,
}

/// Moves whole families to the test set, in an order drawn from `seed`, until it has about `test_fraction` of the chains.
pub fn split(chains: Vec<Chain>, test_fraction: f64, seed: u64, mmseqs: &Mmseqs) -> Result<Split> {
    let all = sequences(&chains);
    let mut sets = DisjointSets::new(all.len());
    (families(&all).into_iter().enumerate()).for_each(|(index, first)| sets.join(first, index));
    // A snapshot repeats many sequences, and each need be searched only once.
    let mut seen = HashSet::new();
    let distinct = Vec::from_iter((0..all.len()).filter(|&index| seen.insert(all[index])));
    let pick = |indices: &[usize]| indices.iter().map(|&index| all[index]).collect::<Vec<_>>();
    let link = |sets: &mut DisjointSets, queries: &[usize], targets: &[usize]| {
        let hits = mmseqs.search(&pick(queries), &pick(targets))?;
        (hits.iter()).for_each(|hit| sets.join(queries[hit.query], targets[hit.target]));
        Ok::<_, Error>(hits.len())
    };
    link(&mut sets, &distinct, &distinct)?;
    loop {
        let leaders: Vec<usize> = (0..all.len()).map(|index| sets.leader(index)).collect();
        let in_test = choose(&leaders, test_fraction, seed)?;
        // E-values depend on the size of the set searched, so repeat the very search that `evaluate` will make.
        let (test, train): (Vec<usize>, Vec<usize>) =
            (0..all.len()).partition(|&index| in_test[index]);
        if link(&mut sets, &test, &train)? == 0 {
            let families = leaders
                .iter()
                .enumerate()
                .filter(|(index, leader)| index == *leader)
                .count();
            let mut sides = in_test.into_iter();
            let (test, train) = chains.into_iter().partition(|_| sides.next() == Some(true));
            return Ok(Split {
                train,
                test,
                families,
            });
        }
    }
}

/// Whether each chain is a test chain, given the first chain of its family.
fn choose(leaders: &[usize], test_fraction: f64, seed: u64) -> Result<Vec<bool>> {
    let mut sizes = vec![0; leaders.len()];
    leaders.iter().for_each(|&leader| sizes[leader] += 1);
    // All chains are shuffled, not only the leaders, so that joining two families moves few others.
    let mut order: Vec<usize> = (0..leaders.len()).collect();
    Sampler::new(seed).shuffle(&mut order);
    order.retain(|&index| sizes[index] > 0);
    if order.len() < 2 {
        return Err(Error::new(
            "all chains are linked by homology, so no split keeps homologues on one side",
        ));
    }
    let mut room = ((test_fraction * leaders.len() as f64).round() as usize).min(leaders.len() - 1);
    let mut chosen = vec![false; leaders.len()];
    for &family in &order {
        chosen[family] = sizes[family] <= room;
        room -= if chosen[family] { sizes[family] } else { 0 };
    }
    if !chosen.contains(&true) {
        chosen[*order
            .iter()
            .min_by_key(|&&family| sizes[family])
            .expect("there are families")] = true;
    }
    Ok(leaders.iter().map(|&leader| chosen[leader]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn families_stay_whole_and_neither_side_is_empty() {
        let leaders: Vec<usize> = (0..100)
            .map(|index| if index < 60 { index / 3 * 3 } else { index })
            .collect();
        let in_test = choose(&leaders, 0.2, 1).unwrap();
        assert_eq!(in_test.iter().filter(|&&chosen| chosen).count(), 20);
        assert!((0..100).all(|index| in_test[index] == in_test[leaders[index]]));
        assert_ne!(in_test, choose(&leaders, 0.2, 2).unwrap());
        assert_eq!(
            choose(&[0, 0, 0, 3, 3], 0.01, 1).unwrap(),
            [false, false, false, true, true]
        );
        assert!(choose(&[0, 0], 0.5, 1).is_err());
    }
}
