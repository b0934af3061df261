use std::sync::atomic::{AtomicUsize, Ordering};

use base::Random;

use super::*;

fn random(seed: u64, length: usize) -> String {
    let mut random = Random::new(seed, b"sequence");
    String::from_iter((0..length).map(|_| char::from(random.pick(protein::AMINO_ACIDS))))
}

fn first_relatives(queries: &[&str], targets: &[&str]) -> Vec<Option<usize>> {
    Index::new(targets).find(queries, |query, target| {
        is_near(queries[query], targets[target])
    })
}

/// Of each of three parents in turn, with up to `changes` substitutions.
fn mutants(seed: u64, count: usize, changes: usize) -> Vec<String> {
    let mut draws = Random::new(seed, b"mutants");
    let mutant = |index: usize| {
        let mut letters = random((3 * index / count) as u64, 60).into_bytes();
        for _ in 0..=draws.below(changes) {
            letters[draws.below(60)] = draws.pick(protein::AMINO_ACIDS);
        }
        String::from_utf8(letters).unwrap()
    };
    (0..count).map(mutant).collect()
}

fn texts(sequences: &[String]) -> Vec<&str> {
    sequences.iter().map(String::as_str).collect()
}

#[test]
fn the_answers_are_those_of_aligning_every_pair() {
    let (queries, mut targets) = (mutants(1, 30, 12), mutants(2, 90, 12));
    targets.extend([queries[7].clone(), queries[7].clone()]);
    let expected = Vec::from_iter(queries.iter().map(|query| {
        let copy = targets.iter().position(|target| target == query);
        copy.or_else(|| targets.iter().position(|target| is_near(query, target)))
    }));
    assert!(expected.contains(&None) && expected.contains(&Some(90)));
    assert_eq!(
        first_relatives(&texts(&queries), &texts(&targets)),
        expected
    );
}

#[test]
fn families_are_those_of_aligning_every_pair() {
    let mut all = mutants(3, 90, 14);
    all.extend(["MKV".into(), all[40].clone(), "MKV".into()]);
    let mut sets = crate::sets::DisjointSets::new(all.len());
    for (a, b) in (0..all.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        if all[a] == all[b] || is_near(&all[a], &all[b]) {
            sets.join(a, b);
        }
    }
    let expected = Vec::from_iter((0..all.len()).map(|index| sets.leader(index)));
    assert_eq!(crate::overlap::families(&texts(&all)), expected);
}

#[test]
fn a_mutant_is_aligned_once() {
    let (queries, targets) = (mutants(1, 300, 2), mutants(2, 300, 2));
    let alignments = AtomicUsize::new(0);
    let found = Index::new(&texts(&targets)).find(&texts(&queries), |query, target| {
        alignments.fetch_add(1, Ordering::Relaxed);
        is_near(&queries[query], &targets[target])
    });
    assert!(!found.contains(&None) && alignments.into_inner() <= 300);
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
            first_relatives(&[&random(5, 90), &query], &[&target]) == [None, Some(0)],
            expected,
            "{target}"
        );
    }
}

#[test]
fn peptides_count_only_when_identical() {
    assert_eq!(
        first_relatives(&["MKV", "WY"], &["AMKVA", "MKV", &"X".repeat(50)]),
        [Some(1), None]
    );
}
