//! `corpus split`: training, validation and test sets with no homologues between them.

use std::collections::HashSet;

use base::Sampler;
use protein::{Chain, Date, Error, Result};

use crate::Mmseqs;
use crate::overlap::{families, sequences};
use crate::sets::DisjointSets;

/// Which chains a set takes from training.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    /// Whole families, in an order drawn from the seed, until it has about this share of all chains.
    Fraction(f64),
    /// Those of this date or later.
    Since(Date),
}

#[derive(Default)]
pub struct Split {
    pub train: Vec<Chain>,
    pub valid: Vec<Chain>,
    pub test: Vec<Chain>,
    /// Chains whose dates put them in a later set than a relative.
    pub left_out: Vec<Chain>,
    /// Sets of chains that are linked by homology, directly or through others.
    pub families: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Train,
    Valid,
    Test,
    LeftOut,
}

pub fn split(
    chains: Vec<Chain>,
    test: Rule,
    valid: Option<Rule>,
    seed: u64,
    mmseqs: &Mmseqs,
) -> Result<Split> {
    let rules = Vec::from_iter(
        [(Side::Test, test)]
            .into_iter()
            .chain(valid.map(|rule| (Side::Valid, rule))),
    );
    let is_by_date = rules.iter().any(|(_, rule)| matches!(rule, Rule::Since(_)));
    let dated = chains.iter().filter(|_| is_by_date);
    let dates = dated
        .map(|chain| Ok(chain.experiment()?.date()))
        .collect::<Result<Vec<_>>>()?;
    if let Some(undated) = dates.iter().position(Option::is_none) {
        let cause = "has no date to split by; `corpus filter --since 1900` drops such chains";
        return Err(chains[undated].error(cause));
    }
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
        let mut sides = vec![Side::Train; all.len()];
        for &(side, rule) in &rules {
            match rule {
                Rule::Fraction(fraction) => draw(&mut sides, side, &leaders, fraction, seed)?,
                Rule::Since(date) => take_since(&mut sides, side, &leaders, &dates, date)?,
            }
        }
        // E-values depend on the size of the set searched, so repeat the very searches that
        // `evaluate` and `tune` will make.
        let of = |side| Vec::from_iter((0..all.len()).filter(|&index| sides[index] == side));
        let mut links = link(&mut sets, &of(Side::Test), &of(Side::Train))?;
        if valid.is_some() {
            links += link(&mut sets, &of(Side::Valid), &of(Side::Train))?;
            links += link(&mut sets, &of(Side::Test), &of(Side::Valid))?;
        }
        if links == 0 {
            let mut split = Split {
                families: (0..all.len())
                    .filter(|&index| leaders[index] == index)
                    .count(),
                ..Split::default()
            };
            for (chain, side) in chains.into_iter().zip(sides) {
                [
                    &mut split.train,
                    &mut split.valid,
                    &mut split.test,
                    &mut split.left_out,
                ][side as usize]
                    .push(chain);
            }
            return Ok(split);
        }
    }
}

/// Moves families from training to `side`. `leaders` has the first chain of each chain's family.
fn draw(sides: &mut [Side], side: Side, leaders: &[usize], fraction: f64, seed: u64) -> Result<()> {
    let mut sizes = vec![0; leaders.len()];
    for (&leader, _) in leaders
        .iter()
        .zip(&*sides)
        .filter(|(_, own)| **own == Side::Train)
    {
        sizes[leader] += 1;
    }
    // All chains are shuffled, not only the leaders, so that joining two families moves few others.
    let mut order: Vec<usize> = (0..leaders.len()).collect();
    Sampler::new(seed).shuffle(&mut order);
    order.retain(|&index| sizes[index] > 0);
    if order.len() < 2 {
        return Err(Error::new(
            "all chains are linked by homology, so no split keeps homologues on one side",
        ));
    }
    let left: usize = sizes.iter().sum();
    let mut room = ((fraction * leaders.len() as f64).round() as usize).min(left - 1);
    let mut chosen = vec![false; leaders.len()];
    for &family in &order {
        chosen[family] = sizes[family] <= room;
        room -= if chosen[family] { sizes[family] } else { 0 };
    }
    if !chosen.contains(&true) {
        let smallest = order.iter().min_by_key(|&&family| sizes[family]);
        chosen[*smallest.expect("there are families")] = true;
    }
    for (own, &leader) in sides.iter_mut().zip(leaders) {
        if *own == Side::Train && chosen[leader] {
            *own = side;
        }
    }
    Ok(())
}

/// Moves the chains from `first` on to `side`, and leaves out those whose family has an older one.
fn take_since(
    sides: &mut [Side],
    side: Side,
    leaders: &[usize],
    dates: &[Option<Date>],
    first: Date,
) -> Result<()> {
    let is_old = |index: &usize| dates[*index] < Some(first);
    let trained = Vec::from_iter((0..sides.len()).filter(|&index| sides[index] == Side::Train));
    let old = HashSet::<_>::from_iter(
        trained
            .iter()
            .filter(|own| is_old(own))
            .map(|&own| leaders[own]),
    );
    for index in trained.into_iter().filter(|own| !is_old(own)) {
        sides[index] = if old.contains(&leaders[index]) {
            Side::LeftOut
        } else {
            side
        };
    }
    match (old.is_empty(), sides.contains(&side)) {
        (true, _) => Err(Error::new(format!(
            "no chain before {first} is left to train on"
        ))),
        (_, false) => Err(Error::new(format!(
            "no chain from {first} on is left that is of a new family"
        ))),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(leaders: &[usize], fraction: f64, seed: u64) -> Result<Vec<bool>> {
        let mut sides = vec![Side::Train; leaders.len()];
        draw(&mut sides, Side::Test, leaders, fraction, seed)?;
        Ok(sides.iter().map(|&side| side == Side::Test).collect())
    }

    #[test]
    fn a_new_chain_of_an_old_family_is_in_no_set() {
        let dates =
            ["2019", "2025", "2025", "2022", "2025", "2021-12-31"].map(|own| own.parse().ok());
        let (mut sides, leaders) = ([Side::Train; 6], [0, 0, 2, 3, 3, 5]);
        for (side, first) in [(Side::Test, "2024"), (Side::Valid, "2022")] {
            take_since(&mut sides, side, &leaders, &dates, first.parse().unwrap()).unwrap();
        }
        assert_eq!(sides.map(|side| side as u8), [0, 3, 2, 1, 3, 0]);
    }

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
