//! Embedding sequences in batches, while each is embedded only once in a run directory.
//!
//! A batch's key depends on all its sequences, so the directory lists the batches that were ever
//! made. A later corpus takes those that it can use, and makes new ones of what is left.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use base::{Digest, Store};
use ensemble::{EmbedTask, Vectors};
use esm::Shape;

use crate::batch::CostedTask;
use crate::executor::Executor;
use crate::task::Task;

/// A process that embeds loads the weights first, which this many chains repay.
pub const CHAINS_IN_BATCH: usize = 64;
/// Slurm's default limit on an array.
const MOST_BATCHES: usize = 1000;

/// By each chain's name, the result that holds its embedding and the offset in that.
pub type Locations = HashMap<String, (Digest, usize)>;

/// The tasks that embed these sequences, and where their embeddings will be.
pub fn plan(
    vectors: &Vectors,
    shape: Shape,
    wanted: BTreeSet<&str>,
    executor: &dyn Executor,
) -> Result<(Vec<CostedTask>, Locations)> {
    let results = executor.run_dir().results();
    let (lists, key) = (executor.run_dir().batches(), vectors.key(&[""; 0]));
    let listed = lists
        .find(key)
        .map(|stored| serde_json::from_slice(&stored.result));
    let mut listed: Vec<Vec<String>> = listed.transpose()?.unwrap_or_default();
    let stored = results.keys();
    let (reused, left) = reuse(&listed, wanted, |batch| {
        stored.contains(&vectors.key(batch))
    });
    // New batches come first, so that their numbers stay within an array's limit.
    let new = deal(left);
    if !new.is_empty() && !executor.is_dry() {
        listed.splice(..0, new.clone());
        std::fs::create_dir_all(lists.folder())?;
        lists.put(key, "", &serde_json::to_vec(&listed)?)?;
    }

    let (mut locations, mut tasks) = (Locations::new(), Vec::new());
    let mut locate = |batch: &[String]| {
        let (key, mut offset) = (vectors.key(batch), 0);
        for sequence in batch {
            locations.insert(sequence.clone(), (key, offset));
            offset += vectors.size(sequence);
        }
    };
    for batch in new.into_iter().chain(reused) {
        let (singles, rest) =
            split_off_singles(batch, vectors, &results, &stored, executor.is_dry())?;
        locate(&rest);
        locate(&singles);
        tasks.push(costed(vectors, shape, rest));
    }
    Ok((tasks, locations))
}

/// The listed batches that are wanted whole, or are finished and wanted in part; and the sequences
/// that none of them holds.
fn reuse<'a>(
    listed: &[Vec<String>],
    mut wanted: BTreeSet<&'a str>,
    is_finished: impl Fn(&[String]) -> bool,
) -> (Vec<Vec<String>>, Vec<&'a str>) {
    let (all, mut used) = (wanted.clone(), BTreeMap::new());
    for finished in [true, false] {
        for (place, batch) in listed.iter().enumerate() {
            let usable = || match finished {
                true => is_finished(batch),
                false => batch.iter().all(|sequence| all.contains(&sequence[..])),
            };
            if batch.iter().any(|sequence| wanted.contains(&sequence[..])) && usable() {
                batch
                    .iter()
                    .for_each(|sequence| _ = wanted.remove(&sequence[..]));
                used.insert(place, batch.clone());
            }
        }
    }
    (used.into_values().collect(), wanted.into_iter().collect())
}

/// In turn from the longest, so that the batches cost about the same.
fn deal(mut sequences: Vec<&str>) -> Vec<Vec<String>> {
    sequences.sort_by_key(|sequence| std::cmp::Reverse(sequence.len()));
    let count = sequences.len().div_ceil(CHAINS_IN_BATCH).min(MOST_BATCHES);
    let batch = |first| Vec::from_iter(sequences[first..].iter().step_by(count).map(|&s| s.into()));
    (0..count).map(batch).collect()
}

/// The first release stored a result for each sequence. Joins those of a batch into one, and
/// returns their sequences and those of the batch's task, which always has one.
fn split_off_singles(
    mut batch: Vec<String>,
    vectors: &Vectors,
    results: &Store,
    stored: &HashSet<Digest>,
    dry: bool,
) -> Result<(Vec<String>, Vec<String>)> {
    let single = |sequence: &String| {
        Some(
            results
                .find(*stored.get(&vectors.key(&[sequence]))?)?
                .result,
        )
    };
    if stored.contains(&vectors.key(&batch)) {
        return Ok((Vec::new(), batch));
    }
    let singles = Vec::from_iter(batch.extract_if(.., |sequence| single(sequence).is_some()));
    if batch.is_empty() {
        batch.push(singles[0].clone());
    }
    if !singles.is_empty() && !dry && results.find(vectors.key(&singles)).is_none() {
        let joined = Vec::from_iter(singles.iter().filter_map(single)).concat();
        results.put(vectors.key(&singles), "", &joined)?;
    }
    Ok((singles, batch))
}

fn costed(vectors: &Vectors, shape: Shape, sequences: Vec<String>) -> CostedTask {
    let cost = shape.at(vectors.precision);
    let depth = vectors.layers.last().copied().unwrap_or_default();
    let lengths = sequences.iter().map(String::len);
    let result: usize = sequences
        .iter()
        .map(|sequence| vectors.size(sequence))
        .sum();
    CostedTask {
        name: format!(
            "the embedding of {} chains ({:.12}...)",
            sequences.len(),
            sequences[0]
        ),
        work: lengths.clone().map(|length| cost.work(length, depth)).sum(),
        memory: cost.memory(lengths.sum(), vectors.layers.len()) + 2 * result as u64,
        data_bytes: cost.weight_bytes(),
        task: Task::Embed(EmbedTask {
            vectors: vectors.clone(),
            sequences,
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_corpus_keeps_finished_batches_and_whole_ones() {
        let listed =
            [["A", "gone"], ["B", "lost"], ["C", "D"]].map(|b| b.map(String::from).to_vec());
        let (kept, left) = reuse(&listed, ["A", "B", "C", "D", "new"].into(), |b| b[0] == "A");
        assert_eq!(kept, [listed[0].clone(), listed[2].clone()]);
        assert_eq!(left, ["B", "new"]);
    }

    #[test]
    fn a_whole_databank_makes_a_thousand_batches() {
        let sequences = Vec::from_iter((0..150_000).map(|n: usize| n.to_string()));
        let batches = deal(sequences.iter().map(String::as_str).collect());
        assert_eq!(batches.len(), 1000);
        assert!(batches.iter().all(|batch| batch.len() == 150));
    }
}
