//! The phases that a language model adds before training: the workers embed each sequence, and
//! the coordinator fits the projection to the stored results.

use std::collections::BTreeSet;

use anyhow::Result;
use base::Monitor;
use ensemble::{Draft, Projection, Vectors};
use esm::Shape;
use pipeline::Task;
use protein::Chain;

use crate::Run;
use crate::plan::Planned;
use base::Store;

/// One for each distinct sequence, largest first.
pub fn tasks<'a>(
    vectors: &Vectors,
    shape: Shape,
    sequences: impl Iterator<Item = &'a str>,
) -> Vec<Planned> {
    let depth = vectors.layers.last().copied().unwrap_or_default();
    let planned = |sequence: &str| Planned {
        name: format!(
            "the embedding of {sequence:.12} ({} residues)",
            sequence.len()
        ),
        task: Task::Embed(vectors.task(sequence)),
        work: shape.work(sequence.len(), depth),
        data_bytes: shape.weight_bytes(),
        memory: shape.memory(sequence.len(), vectors.layers.len()),
    };
    let mut tasks = Vec::from_iter(BTreeSet::from_iter(sequences).into_iter().map(planned));
    tasks.sort_by(|a, b| b.work.total_cmp(&a.work));
    tasks
}

/// Gives the draft its channels, and returns those of the `others`, end to end.
pub fn project(
    draft: &mut Draft,
    others: &[Chain],
    vectors: &Vectors,
    results: &Store,
    monitor: &dyn Monitor,
) -> Result<Vec<u8>> {
    let stored = |key| (results.get(key).map(|s| s.result)).map_err(|error| format!("{error:#}"));
    let projection: &Projection = draft.project(vectors, &stored, monitor)?;
    let channels = others
        .iter()
        .map(|chain| projection.channels(chain.seq(), &stored));
    Ok(channels.collect::<Result<Vec<_>, _>>()?.concat())
}

impl Run {
    /// Embeds, then does as [`project`], if the recipe has a language model.
    pub(crate) fn embed(&mut self, draft: &mut Draft, others: &[Chain]) -> Result<Option<Vec<u8>>> {
        let Some(settings) = draft.recipe.channels.esm() else {
            return Ok(None);
        };
        let (weights, vectors) = self.work("loading", |_| {
            let (checkpoint, vectors) = settings.find()?;
            Ok((checkpoint.load()?, vectors))
        })?;
        let sequences = draft.sequences().chain(others.iter().map(Chain::seq));
        let tasks = tasks(&vectors, weights.shape(), sequences);
        self.compute(
            "embedding",
            tasks,
            [(vectors.input(), weights.into_bytes())],
        )?;
        self.inputs.withdraw(vectors.input());
        let results = self.dir.results();
        self.work("projecting", |monitor| {
            project(draft, others, &vectors, &results, monitor).map(Some)
        })
    }
}
