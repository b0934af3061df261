//! Finds identical and nearly identical sequences, with no outside tool.
//!
//! Two sequences are nearly identical if their best local alignment, at +1 for a match and -3 for a
//! mismatch or a gap of any length, scores at least 0.6 of the shorter one's length. That is 90%
//! identity over all of it, or 100% over 60% of it, and it lets tags and unresolved loops differ.

use std::collections::HashMap;

use rayon::prelude::*;

const PENALTY: i32 = 3;
/// Chance alone gives short peptides lower scores. They count only when identical.
const MIN_SCORE: usize = 15;
/// Each break in an alignment costs as many points as it loses words of this length, so an
/// alignment that scores S has at least S - 3 words in common. The filter therefore misses nothing.
const WORD: usize = PENALTY as usize + 1;
const WORD_BITS: usize = 5 * WORD;

/// Every pair of a query and a target that are identical or nearly so, in the order of the targets.
///
/// A target less than half as long as the query leaves most of it unseen, and does not count.
pub(crate) fn pairs(queries: &[&str], targets: &[&str]) -> Vec<(usize, usize)> {
    let index = Index::new(queries);
    let mut by_sequence = HashMap::<&str, Vec<usize>>::new();
    (0..queries.len()).for_each(|query| by_sequence.entry(queries[query]).or_default().push(query));
    let matches = |shared: &mut Vec<usize>, (target, &sequence): (usize, &&str)| {
        let mut candidates = Vec::new();
        for query in words(sequence).flat_map(|word| index.holders(word)) {
            candidates.extend((shared[query] == 0).then_some(query));
            shared[query] += 1;
        }
        candidates.retain(|&query| {
            let (count, other) = (std::mem::take(&mut shared[query]), queries[query]);
            let needed = MIN_SCORE.max((3 * sequence.len().min(other.len())).div_ceil(5));
            count + WORD > needed
                && 2 * sequence.len() >= other.len()
                && other != sequence
                && reaches(other, sequence, needed)
        });
        candidates.extend(by_sequence.get(sequence).into_iter().flatten());
        candidates
            .into_iter()
            .map(|query| (query, target))
            .collect::<Vec<_>>()
    };
    targets
        .par_iter()
        .enumerate()
        .map_init(|| vec![0; queries.len()], matches)
        .flatten_iter()
        .collect()
}

/// For each word, the sequences that hold it.
struct Index {
    starts: Vec<usize>,
    holders: Vec<u32>,
}

impl Index {
    fn new(sequences: &[&str]) -> Self {
        let held = (0..)
            .zip(sequences)
            .flat_map(|(holder, sequence)| words(sequence).map(move |word| (word as u32, holder)));
        let mut held: Vec<(u32, u32)> = held.collect();
        held.par_sort_unstable();
        held.dedup();
        let mut starts = vec![0; (1 << WORD_BITS) + 1];
        held.iter()
            .for_each(|&(word, _)| starts[word as usize + 1] += 1);
        (1..starts.len()).for_each(|word| starts[word] += starts[word - 1]);
        Self {
            starts,
            holders: held.into_iter().map(|(_, holder)| holder).collect(),
        }
    }

    fn holders(&self, word: usize) -> impl Iterator<Item = usize> {
        self.holders[self.starts[word]..self.starts[word + 1]]
            .iter()
            .map(|&holder| holder as usize)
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
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn random(seed: u64, length: usize) -> String {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        (0..length)
            .map(|_| char::from(protein::AMINO_ACIDS[random.random_range(0..20)]))
            .collect()
    }

    fn mutated(sequence: &str, every: usize) -> String {
        let mutate = |(index, letter)| {
            if index % every == every / 2 {
                'U'
            } else {
                letter
            }
        };
        sequence.chars().enumerate().map(mutate).collect()
    }

    #[test]
    fn mutants_tags_and_lost_loops_are_found_but_distant_or_small_matches_are_not() {
        let query = random(1, 200);
        for (target, expected) in [
            (query.clone(), true),
            (mutated(&query, 10), true),
            (format!("MGSSHHHHHHSSGLVPRGSH{}", &query[30..]), true),
            (format!("{}{}", &query[..70], &query[130..]), true),
            (format!("{}{query}{}", random(2, 500), random(3, 500)), true),
            (mutated(&query, 6), false),
            (query[..60].to_owned(), false),
            (random(4, 200), false),
        ] {
            assert_eq!(
                pairs(&[&random(5, 90), &query], &[&target]) == [(1, 0)],
                expected,
                "{target}"
            );
        }
    }

    #[test]
    fn peptides_count_only_when_identical() {
        assert_eq!(
            pairs(&["MKV", "WY"], &["AMKVA", "MKV", &"X".repeat(50)]),
            [(0, 1)]
        );
    }
}
