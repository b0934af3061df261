//! From a training set to tables. Under a language model that takes three batches of tasks.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use base::Digest;
use bytes::Bytes;
use ensemble::{Projection, Tables};

use crate::batch::{Batch, CostedTask, FLOAT_WORK};
use crate::embedding::{self, Locations};
use crate::executor::{Executor, Offered};
use crate::task::Task;
use crate::task::projection::{ChannelsTask, Embedded, Located, ProjectionTask};
use crate::training_set::{Sequences, TrainingSet};

/// Batches of embeddings that one task turns into channels.
const BATCHES_IN_TASK: usize = 16;

pub struct Tabulated<'a> {
    pub tables: Cow<'a, Tables>,
    /// Under a language model: the projection, and the other sequences' channels, end to end.
    pub projection: Option<Projection>,
    pub others: Option<Bytes>,
}

/// `others` need channels too, and are not trained on.
pub fn tabulate<'a>(
    set: &'a TrainingSet,
    others: &[&str],
    executor: &mut dyn Executor,
) -> Result<Tabulated<'a>> {
    let set = match set {
        TrainingSet::Sequences(set) => set,
        TrainingSet::Profiles(tables) => {
            return Ok(Tabulated {
                tables: Cow::Borrowed(tables),
                projection: None,
                others: None,
            });
        }
    };
    let (binned, results) = (set.binned()?, executor.run_dir().results());
    let sides = [
        BTreeSet::from_iter(binned.sequences()),
        others.iter().copied().collect(),
    ];
    let (mut embedding, locations) = embedding::plan(set, &sides[0] | &sides[1], executor)?;
    let mut lists = Lists {
        set,
        locations: &locations,
        offered: Offered::new(),
    };

    let chains = lists.add(binned.trained())?;
    let fitting = ProjectionTask {
        chains: chains.clone(),
        targets: binned.recipe.all_targets().collect(),
        seed: set.seed,
    };
    let projection = fitting.key();
    // A step multiplies by each weight about three times.
    let fitting = lists.costed(
        "the projection".into(),
        &chains,
        3 * chains.settings.epochs,
        Task::Projection(fitting.into()),
    );

    // The sides stay apart, so that `train` finds the results of `tune`.
    let (mut tasks, mut groups) = (Vec::new(), Vec::new());
    for group in sides.iter().flat_map(|side| by_batches(side, &locations)) {
        let chains = lists.add(group.iter().map(|&sequence| (sequence, &[][..])))?;
        let task = ChannelsTask {
            chains: chains.clone(),
            projection,
        };
        let name = format!(
            "the channels of {} chains ({:.12}...)",
            group.len(),
            group[0]
        );
        groups.push((task.key(), group));
        tasks.push(lists.costed(name, &chains, 1, Task::Channels(task.into())));
    }
    // Checking the embeddings means reading them all, and finished channels need none.
    if tasks
        .iter()
        .chain([&fitting])
        .all(|task| results.find(task.task.key()).is_some())
    {
        embedding.clear();
    }
    // Not sorted: the batches cost about the same, and an array's numbers must not move.
    let embedding = Batch {
        phase: "embedding",
        tasks: embedding,
    };
    executor.compute(embedding, &|| {
        let weights = set.settings()?.load(&set.vectors)?;
        Ok([(set.vectors.input(), weights.into_bytes())].into())
    })?;
    for (phase, tasks) in [("projecting", vec![fitting]), ("making channels", tasks)] {
        executor.compute(Batch::new(phase, tasks), &|| Ok(lists.offered.clone()))?;
    }

    // A dry run may lack results. Zeros give its tables their true sizes.
    let dry = executor.is_dry();
    executor.step("planning");
    let read = |key| results.get(key).map(|stored| stored.result);
    let (count, mut channels) = (chains.settings.count, HashMap::new());
    for (key, group) in groups {
        let size = count * group.iter().map(|sequence| sequence.len()).sum::<usize>();
        let mut rest = match read(key) {
            Err(_) if dry => vec![0; size].into(),
            stored => stored?,
        };
        channels.extend(
            group
                .into_iter()
                .map(|s| (s, rest.split_to(count * s.len()))),
        );
    }
    Ok(Tabulated {
        tables: Cow::Owned(binned.tables_with(|sequence| channels[sequence].clone())?),
        projection: (!dry)
            .then(|| chains.projection(&read(projection)?))
            .transpose()?,
        others: Some(
            Vec::from_iter(others.iter().map(|s| &channels[s][..]))
                .concat()
                .into(),
        ),
    })
}

/// Groups whose embeddings lie in few batches.
fn by_batches<'a>(sequences: &BTreeSet<&'a str>, locations: &Locations) -> Vec<Vec<&'a str>> {
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for &sequence in sequences {
        batches
            .entry(locations[sequence].0)
            .or_default()
            .push(sequence);
    }
    let batches = Vec::from_iter(batches.into_values());
    batches.chunks(BATCHES_IN_TASK).map(<[_]>::concat).collect()
}

/// The lists of chains that tasks have as inputs.
struct Lists<'a> {
    set: &'a Sequences,
    locations: &'a Locations,
    offered: Offered,
}

impl Lists<'_> {
    fn add<'c>(&mut self, chains: impl Iterator<Item = (&'c str, &'c [u8])>) -> Result<Embedded> {
        let list = Vec::from_iter(chains.map(|(sequence, labels)| {
            let (batch, offset) = self.locations[sequence];
            Located {
                sequence: sequence.into(),
                labels: labels.into(),
                batch,
                offset,
            }
        }));
        let bytes = Bytes::from(serde_json::to_vec(&list)?);
        let embedded = Embedded {
            settings: self.set.settings()?.clone(),
            vectors: self.set.vectors.clone(),
            residues: list.iter().map(|chain| chain.sequence.len()).sum(),
            content: Digest::of_parts(list.iter().flat_map(|c| [c.sequence.as_bytes(), &c.labels])),
            list: Digest::of(&bytes),
            batches: Vec::from_iter(BTreeSet::from_iter(list.iter().map(|chain| chain.batch))),
        };
        self.offered.insert(embedded.list, bytes);
        Ok(embedded)
    }

    /// For a task that takes each residue through the projection's weights `passes` times.
    fn costed(&self, name: String, chains: &Embedded, passes: usize, task: Task) -> CostedTask {
        let (width, settings) = (chains.vectors.width, &chains.settings);
        let weights = (width + settings.count) * settings.hidden;
        let stored = match task {
            Task::Channels(_) => 2 * chains.residues * settings.count,
            _ => 0,
        };
        // Some thousands of residues are in floats at once, and each weight has its moments.
        let floats = 4 * 16_384.min(4 * chains.residues) * (width + settings.hidden) + 24 * weights;
        CostedTask {
            name,
            task,
            work: FLOAT_WORK * (passes * chains.residues) as f64 * weights as f64,
            memory: (3 * self.offered[&chains.list].len() + stored + floats) as u64,
            data_bytes: 0,
        }
    }
}
