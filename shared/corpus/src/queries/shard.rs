//! Cutting the chains into runs of equal cost, so that the shards' outputs follow each other.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::ops::Range;

use base::Digest;
use protein::{Chain, Result};

use crate::Shard;

#[derive(Clone, Copy)]
pub struct Share<'a> {
    pub shard: Shard,
    /// It must be the same on every machine.
    pub cost: &'a dyn Fn(&Chain) -> Result<f64>,
    /// Hears of each chain that belongs to an earlier shard.
    pub passed: &'a dyn Fn(&Chain),
}

/// A chain's cost, and the place of the last chain that is the same. A repeat within a shard is free.
type Item = (f64, Option<u32>);

impl Share<'_> {
    /// The places of the shard's chains.
    pub(super) fn range(
        &self,
        chains: impl Iterator<Item = Result<impl Borrow<Chain>>>,
    ) -> Result<Range<usize>> {
        let (mut items, mut latest) = (Vec::new(), HashMap::<[u8; 12], _>::new());
        for (place, chain) in (0..).zip(chains) {
            let chain = chain?;
            let chain: &Chain = chain.borrow();
            let scores = chain.pssm().into_iter().flatten();
            let scores = Vec::from_iter(scores.map(|score| score.cast_unsigned()));
            let hash = Digest::of_parts([chain.seq().as_bytes(), &scores]).0;
            let key = *hash.first_chunk().expect("a hash has 32 bytes");
            items.push(((self.cost)(chain)?, latest.insert(key, place)));
        }
        let (index, count) = self.shard.place();
        let starts = starts(&items, count);
        let start = |index: usize| starts.get(index).copied().unwrap_or(items.len());
        Ok(start(index)..start(index + 1))
    }
}

/// Of each shard that has a chain.
fn starts(items: &[Item], shards: usize) -> Vec<usize> {
    let (mut low, mut high) = (0.0, items.iter().map(|item| item.0).sum::<f64>());
    for _ in 0..50 {
        let middle = (low + high) / 2.0;
        match fill(items, shards, middle).1 > middle {
            true => low = middle,
            false => high = middle,
        }
    }
    fill(items, shards, high).0
}

/// Gives each shard but the last the cost nearest to `aim`. Returns the starts, and the last one's cost.
fn fill(items: &[Item], shards: usize, aim: f64) -> (Vec<usize>, f64) {
    let (mut starts, mut start, mut load) = (vec![0], 0, 0.0);
    for (place, &(cost, twin)) in items.iter().enumerate() {
        let mut added = match twin {
            Some(twin) if twin as usize >= start => 0.0,
            _ => cost,
        };
        let is_full = (added > 0.0 && load + added / 2.0 > aim)
            || items.len() - place <= shards - starts.len();
        if is_full && place > start && starts.len() < shards {
            starts.push(place);
            (start, load, added) = (place, 0.0, cost);
        }
        load += added;
    }
    (starts, load)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cost_alike_and_a_repeat_is_free() {
        let distinct = |costs: &[f64]| Vec::from_iter(costs.iter().map(|&cost| (cost, None)));
        assert_eq!(starts(&distinct(&[6., 1., 2., 3., 3., 3.]), 3), [0, 1, 4]);
        assert_eq!(starts(&distinct(&[1.; 5]), 4), [0, 2, 3, 4]);
        assert_eq!(starts(&distinct(&[1.; 2]), 9), [0, 1]);
        let mut items = distinct(&[1.; 8]);
        (1..5).for_each(|place| items[place].1 = Some(place as u32 - 1));
        assert_eq!(starts(&items, 2), [0, 6]);
    }
}
