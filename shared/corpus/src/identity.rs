//! Finds identical and nearly identical sequences, with no outside tool.
//!
//! Two sequences are nearly identical if their best local alignment, at +1 for a match and -3 for a
//! mismatch or a gap of any length, scores at least 0.6 of the shorter one's length. That is 90%
//! identity over all of it, or 100% over 60% of it, and it lets tags and unresolved loops differ.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

const PENALTY: i32 = 3;
/// Chance alone gives short peptides lower scores. They count only when identical.
const MIN_SCORE: usize = 15;
/// Each break in an alignment costs as many points as it loses words of this length, so an
/// alignment that scores S has at least S - 3 words in common. The filter therefore misses nothing.
const WORD: usize = PENALTY as usize + 1;
const WORD_BITS: usize = 5 * WORD;

/// Whether `target` is nearly identical to `query`, or, if both are long enough, identical.
///
/// A target less than half as long as the query leaves most of it unseen, and does not count.
pub(crate) fn is_near(query: &str, target: &str) -> bool {
    2 * target.len() >= query.len() && reaches(query, target, needed(query, target))
}

fn needed(a: &str, b: &str) -> usize {
    MIN_SCORE.max((3 * a.len().min(b.len())).div_ceil(5))
}

/// For each word, the sequences that hold it.
pub(crate) struct Index<'a> {
    sequences: &'a [&'a str],
    first_copy: HashMap<&'a str, usize>,
    starts: Vec<usize>,
    holders: Vec<u32>,
}

impl<'a> Index<'a> {
    /// Of several copies of a sequence, only the first will be found.
    pub fn new(sequences: &'a [&'a str]) -> Self {
        let numbered = sequences.iter().copied().zip(0..sequences.len());
        let first_copy: HashMap<_, _> = numbered.clone().rev().collect();
        let each_word = |visit: &mut dyn FnMut(usize, u32)| {
            let mut latest = vec![u32::MAX; 1 << WORD_BITS];
            for (sequence, holder) in numbered
                .clone()
                .rev()
                .filter(|(s, at)| first_copy[s] == *at)
            {
                for word in words(sequence) {
                    if std::mem::replace(&mut latest[word], holder as u32) != holder as u32 {
                        visit(word, holder as u32);
                    }
                }
            }
        };
        // A counting sort, which fills each word's list from its end.
        let mut starts = vec![0; (1 << WORD_BITS) + 1];
        each_word(&mut |word, _| starts[word] += 1);
        (1..starts.len()).for_each(|word| starts[word] += starts[word - 1]);
        let mut holders = vec![0; starts[1 << WORD_BITS]];
        each_word(&mut |word, holder| {
            starts[word] -= 1;
            holders[starts[word]] = holder;
        });
        Self {
            sequences,
            first_copy,
            starts,
            holders,
        }
    }

    /// For each of `others`, the index of its copy here, or else the lowest that `accept` takes.
    ///
    /// `accept` gets the other's index and one of this index's, for each pair that may be nearly identical.
    pub fn find(
        &self,
        others: &[&str],
        accept: impl Fn(usize, usize) -> bool + Sync,
    ) -> Vec<Option<usize>> {
        self.find_outside(others, |_| 0..0, accept)
    }

    /// The same, but for a range of this index's sequences that each other one passes over.
    pub fn find_outside(
        &self,
        others: &[&str],
        skip: impl Fn(usize) -> Range<usize> + Sync,
        accept: impl Fn(usize, usize) -> bool + Sync,
    ) -> Vec<Option<usize>> {
        let find = |shared: &mut Vec<usize>, (other, &sequence): (usize, &&str)| {
            let (copy, skip) = (self.first_copy.get(sequence).copied(), skip(other));
            (copy.filter(|copy| !skip.contains(copy)))
                .or_else(|| self.first(sequence, skip, shared, |own| accept(other, own)))
        };
        let counters = || vec![0; self.sequences.len()];
        (others.par_iter().enumerate().map_init(counters, find)).collect()
    }

    /// Among mutants every list is long and the first candidate will do. So the lists are read in
    /// rounds, each up to the same sequence and about twice as far as the last.
    fn first(
        &self,
        other: &str,
        skip: Range<usize>,
        shared: &mut [usize],
        accept: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let lists = words(other).flat_map(|word| {
            let list = &self.holders[self.starts[word]..self.starts[word + 1]];
            let at = |index| list.partition_point(|&own| (own as usize) < index);
            [&list[..at(skip.start)], &list[at(skip.end)..]]
        });
        let (mut lists, mut depth) = (Vec::from_iter(lists.filter(|list| !list.is_empty())), 4);
        loop {
            let end = lists
                .iter()
                .filter_map(|list| list.get(depth))
                .min()
                .copied();
            let mut candidates = Vec::new();
            for list in &mut lists {
                let count = list.partition_point(|&own| end.is_none_or(|end| own < end));
                for &own in list.split_off(..count).unwrap_or_default() {
                    let own = own as usize;
                    candidates.extend((shared[own] == 0).then_some(own));
                    shared[own] += 1;
                }
            }
            candidates.retain(|&own| {
                std::mem::take(&mut shared[own]) + WORD > needed(other, self.sequences[own])
            });
            candidates.sort_unstable();
            let found = candidates.into_iter().find(|&own| accept(own));
            if found.is_some() || end.is_none() {
                return found;
            }
            depth *= 2;
        }
    }
}

fn words(sequence: &str) -> impl Iterator<Item = usize> {
    let known = sequence
        .as_bytes()
        .windows(WORD)
        .filter(|word| !word.contains(&b'X'));
    known.map(|word| {
        word.iter()
            .fold(0, |code, letter| code << 5 | usize::from(letter & 31))
    })
}

/// Smith-Waterman. As a gap's length is free, a match follows either the match just before it or
/// the best alignment that ends anywhere before it.
fn reaches(a: &str, b: &str, needed: usize) -> bool {
    // For the previous row: the score of a run of matches that ends in each column, and the best up to there.
    let (mut runs, mut best) = (vec![0; b.len() + 1], vec![0; b.len() + 1]);
    for x in a.bytes() {
        let (mut run_before, mut best_before, mut best_here) = (0, 0, 0);
        for ((y, run), best) in b.bytes().zip(&mut runs[1..]).zip(&mut best[1..]) {
            let score = if x == y && x != b'X' {
                1 + i32::max(run_before, best_before - PENALTY)
            } else {
                0
            };
            (run_before, best_before) = (*run, *best);
            best_here = best_here.max(score).max(*best);
            (*run, *best) = (score, best_here);
        }
        if best_here as usize >= needed {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests;
