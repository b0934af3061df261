//! From a training set to tables. With a projection that takes up to three batches of tasks.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use base::Digest;
use bytes::Bytes;
use ensemble::{FLOAT_WORK, Projection, ProjectionSettings, Tables};
use protein::Chain;

use crate::batch::{Batch, CostedTask};
use crate::embedding::{self, Locations};
use crate::executor::{Executor, Offered};
use crate::import;
use crate::task::Task;
use crate::task::projection::{ChannelsTask, Embedded, Located, ProjectionTask};
use crate::training_set::{Sequences, Subject, TrainingSet};

/// Batches of embeddings that one task turns into channels.
const BATCHES_IN_TASK: usize = 16;

pub struct Tabulated<'a> {
    pub tables: Cow<'a, Tables>,
    /// If the recipe has one: the projection, and the other chains' channels, end to end.
    pub projection: Option<Projection>,
    pub others: Option<Bytes>,
}

/// `others` need channels too, and are not trained on.
pub fn tabulate<'a>(
    set: &'a TrainingSet,
    others: &[Chain],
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
    let trained = Vec::from_iter(set.subjects());
    let others = others.iter().map(|chain| set.subject(chain));
    let others = others.collect::<Result<Vec<_>>>()?;
    let sides = [by_name(&trained), by_name(&others)];
    let (mut embedding, mut imports, mut locations) = (Vec::new(), Vec::new(), Locations::new());
    let encoder = set.vectors.encoder().zip(set.recipe.channels.esm());
    if let Some(((vectors, _), shape)) = encoder.zip(set.shape) {
        let wanted = sides.iter().flat_map(BTreeMap::keys).copied().collect();
        (embedding, locations) = embedding::plan(vectors, shape, wanted, executor)?;
    } else {
        let plan = |side| import::plan(side, set.vectors.width(), &mut locations);
        imports.extend(sides.iter().flat_map(plan));
    }
    let mut lists = Lists {
        set,
        settings: set
            .recipe
            .channels
            .projection()
            .context("the plan is damaged")?,
        locations: &locations,
        offered: Offered::new(),
    };

    let labelled = binned.trained();
    let chains =
        lists.add(labelled.map(|(seq, hash, labels)| (name(seq, hash), seq.len(), labels)))?;
    let fitting = Vec::from_iter((0..lists.settings.networks).map(|network| {
        let task = ProjectionTask {
            chains: Embedded {
                channels: chains.channels.of_one_network(),
                ..chains.clone()
            },
            targets: binned.recipe.all_targets().collect(),
            seed: set.seed,
            network,
        };
        // A step multiplies by each weight about three times.
        let (name, passes) = (
            format!("network {network} of the projection"),
            3 * lists.settings.schedule(chains.residues).1,
        );
        lists.costed(name, &chains, passes, Task::Projection(task.into()))
    }));
    let networks = Vec::from_iter(fitting.iter().map(|own| own.task.key()));

    // The sides stay apart, so that `train` finds the results of `tune`.
    let (mut tasks, mut groups) = (Vec::new(), Vec::new());
    for group in sides.iter().flat_map(|side| by_batches(side, &locations)) {
        let chains = lists.add(group.iter().map(|&(name, length)| (name, length, &[][..])))?;
        let task = ChannelsTask {
            chains: chains.clone(),
            networks: networks.clone(),
        };
        let name = format!(
            "the channels of {} chains ({:.12}...)",
            group.len(),
            group[0].0
        );
        groups.push((task.key(), group));
        tasks.push(lists.costed(name, &chains, networks.len(), Task::Channels(task.into())));
    }
    // Checking the embeddings means reading them all, and finished channels need none.
    if tasks
        .iter()
        .chain(&fitting)
        .all(|task| results.find(task.task.key()).is_some())
    {
        embedding.clear();
        imports.clear();
    }
    if let Some((vectors, settings)) = encoder {
        // Not sorted: the batches cost about the same, and an array's numbers must not move.
        let embedding = Batch {
            phase: "embedding",
            tasks: embedding,
        };
        executor.compute(embedding, &|| {
            Ok([(vectors.input(), settings.load(vectors)?.into_bytes())].into())
        })?;
    } else if !executor.is_dry() {
        let monitor = executor.step("storing vectors");
        for import in &imports {
            anyhow::ensure!(!monitor.cancelled(), ensemble::Error::Cancelled);
            import.store(set, &results)?;
        }
    }
    for (phase, tasks) in [("projecting", fitting), ("making channels", tasks)] {
        executor.compute(Batch::new(phase, tasks), &|| Ok(lists.offered.clone()))?;
    }

    // A dry run may lack results. Zeros give its tables their true sizes.
    let dry = executor.is_dry();
    executor.step("planning");
    let read = |key| results.get(key).map(|stored| stored.result);
    let (count, mut channels) = (set.recipe.channels.count(), HashMap::new());
    for (key, group) in groups {
        let size = count * group.iter().map(|(_, length)| length).sum::<usize>();
        let mut rest = match read(key) {
            Err(_) if dry => vec![0; size].into(),
            stored => stored?,
        };
        channels.extend(
            group
                .into_iter()
                .map(|(name, length)| (name, rest.split_to(count * length))),
        );
    }
    Ok(Tabulated {
        tables: Cow::Owned(binned.tables_with(|seq, hash| channels[name(seq, hash)].clone())?),
        projection: (!dry)
            .then(|| {
                let all = networks
                    .into_iter()
                    .map(read)
                    .collect::<Result<Vec<_>, _>>()?;
                chains.projection(&all.concat())
            })
            .transpose()?,
        others: Some(
            Vec::from_iter(others.iter().map(|s| &channels[&*s.name][..]))
                .concat()
                .into(),
        ),
    })
}

/// As in [`Subject`].
fn name<'a>(sequence: &'a str, hash: &'a str) -> &'a str {
    if hash.is_empty() { sequence } else { hash }
}

fn by_name<'a>(subjects: &'a [Subject]) -> BTreeMap<&'a str, &'a Chain> {
    (subjects
        .iter()
        .map(|subject| (&*subject.name, subject.chain)))
    .collect()
}

/// Groups of names and lengths, whose embeddings lie in few batches.
fn by_batches<'a>(
    chains: &BTreeMap<&'a str, &Chain>,
    locations: &Locations,
) -> Vec<Vec<(&'a str, usize)>> {
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for (&name, chain) in chains {
        let batch = batches.entry(locations[name].0).or_default();
        batch.push((name, chain.len()));
    }
    let batches = Vec::from_iter(batches.into_values());
    batches.chunks(BATCHES_IN_TASK).map(<[_]>::concat).collect()
}

/// The lists of chains that tasks have as inputs.
struct Lists<'a> {
    set: &'a Sequences,
    settings: ProjectionSettings,
    locations: &'a Locations,
    offered: Offered,
}

impl Lists<'_> {
    /// Takes each chain's name, length and labels.
    fn add<'c>(
        &mut self,
        chains: impl Iterator<Item = (&'c str, usize, &'c [u8])>,
    ) -> Result<Embedded> {
        let (mut list, mut content) = (Vec::new(), Vec::new());
        for (name, length, labels) in chains {
            let (batch, offset) = self.locations[name];
            content.extend([name.as_bytes(), labels]);
            list.push(Located {
                length,
                labels: labels.into(),
                batch,
                offset,
            });
        }
        let bytes = Bytes::from(serde_json::to_vec(&list)?);
        let embedded = Embedded {
            channels: self.set.recipe.channels.clone(),
            vectors: self.set.vectors.clone(),
            residues: list.iter().map(|chain| chain.length).sum(),
            content: Digest::of_parts(content),
            list: Digest::of(&bytes),
            batches: Vec::from_iter(BTreeSet::from_iter(list.iter().map(|chain| chain.batch))),
        };
        self.offered.insert(embedded.list, bytes);
        Ok(embedded)
    }

    /// For a task that takes each residue through the projection's weights `passes` times.
    fn costed(&self, name: String, chains: &Embedded, passes: usize, task: Task) -> CostedTask {
        let (width, settings) = (chains.vectors.width(), &self.settings);
        let weights = settings.layout(&chains.vectors).weights();
        let units = settings.hidden * (1 + settings.dilations.len());
        let stored = match task {
            Task::Channels(_) => 2 * chains.residues * chains.channels.count(),
            _ => 0,
        };
        // Some thousands of residues are in floats at once, and each weight has its moments.
        let floats = 4 * 16_384.min(4 * chains.residues) * (width + units) + 24 * weights;
        CostedTask {
            name,
            task,
            work: FLOAT_WORK * (passes * chains.residues) as f64 * weights as f64,
            memory: (3 * self.offered[&chains.list].len() + stored + floats) as u64,
            data_bytes: 0,
        }
    }
}
