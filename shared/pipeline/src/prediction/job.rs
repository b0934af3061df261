//! Predicting any number of chains as a run of tasks, in memory that hardly grows with them.
//!
//! The chains are read once. Each distinct one goes into a task, whose input is stored in the run
//! directory, and every one is noted in a [`Roll`]. As the tasks end, the roll is read again.

use std::collections::HashMap;
use std::mem::take;

use anyhow::{Result, ensure};
use base::{Digest, Monitor};
use ensemble::{BATCH, Input, Model};
use protein::{Chain, Prediction};

use super::predictor::{Predictor, with_classes};
use super::roll::{Place, Roll};
use crate::batch::{Batch, CostedTask};
use crate::executor::{Executor, Offered};
use crate::run_dir::RunDir;
use crate::task::Task;
use crate::task::predict::PredictTask;

/// About 20 seconds of one core, which bounds what an interruption loses.
const TASK_WORK: f64 = 3e12;
/// The most chains in a small job, and the most that wait in a pipe, however little they cost.
const MANY_CHAINS: usize = 4096;

/// Where predictions go.
pub trait Sink {
    /// Hears of each chain before it is computed, and may refuse it.
    fn expect(&mut self, chain: &Chain) -> Result<()>;

    fn write(&mut self, chain: &Chain, prediction: &Prediction) -> Result<()>;
}

pub struct Job<I> {
    predictor: Predictor,
    /// About one task's chains, and the others.
    head: Vec<Chain>,
    rest: I,
    is_small: bool,
    is_piped: bool,
}

/// What a task holds so far.
#[derive(Default)]
struct Load {
    work: f64,
    residues: usize,
}

impl Load {
    /// Returns whether the task is now full.
    fn add(&mut self, model: &Model, chain: &Chain) -> Result<bool> {
        self.work += model.work(chain.seq())?;
        self.residues += chain.len();
        Ok(self.work >= TASK_WORK || self.residues >= BATCH)
    }
}

impl<I: Iterator<Item = protein::Result<Chain>>> Job<I> {
    /// Reads the first chains. If they are piped, each task is computed as soon as it is full;
    /// otherwise all are read and checked first, and the time left is known.
    pub fn new(predictor: Predictor, mut chains: I, is_piped: bool) -> Result<Self> {
        let (mut head, mut load, mut is_small) = (Vec::new(), Load::default(), true);
        while is_small && let Some(chain) = chains.next().transpose()? {
            is_small = !load.add(&predictor.model, &chain)? && head.len() < MANY_CHAINS;
            head.push(chain);
        }
        Ok(Self {
            predictor,
            head,
            rest: chains,
            is_small,
            is_piped,
        })
    }

    /// Whether it is done in seconds, so that nothing is worth storing.
    pub fn is_small(&self) -> bool {
        self.is_small
    }

    pub fn is_piped(&self) -> bool {
        self.is_piped && !self.is_small
    }

    /// The same when the job is run again.
    pub fn name(&self) -> Digest {
        let chains = Vec::from_iter(self.head.iter().map(|chain| [chain.id(), chain.seq()]));
        Digest::of_value(&(self.predictor.model.checksum(), chains))
    }

    /// For a small job.
    pub fn run_at_once(self, sink: &mut dyn Sink, monitor: &dyn Monitor) -> Result<()> {
        assert!(self.is_small);
        self.head.iter().try_for_each(|chain| sink.expect(chain))?;
        let predictions = self.predictor.predict(&self.head, monitor)?;
        let mut pairs = self.head.iter().zip(&predictions);
        pairs.try_for_each(|(chain, prediction)| sink.write(chain, prediction))
    }

    pub fn run(self, executor: &mut dyn Executor, sink: &mut dyn Sink) -> Result<()> {
        let dir = executor.run_dir().clone();
        let mut run = Run {
            roll: Roll::new(dir.path())?,
            predictor: self.predictor,
            places: HashMap::new(),
            inputs: Vec::new(),
            load: Load::default(),
            tasks: Vec::new(),
            keys: Vec::new(),
            dir,
        };
        let rest = (!self.is_small).then_some(self.rest).into_iter().flatten();
        let mut monitor = executor.step("reading");
        for chain in self.head.into_iter().map(Ok).chain(rest) {
            let chain = chain?;
            ensure!(!monitor.cancelled(), ensemble::Error::Cancelled);
            sink.expect(&chain)?;
            run.add(&chain)?;
            if self.is_piped && (!run.tasks.is_empty() || run.roll.unread >= MANY_CHAINS) {
                run.close_task()?;
                run.compute(executor, sink, false)?;
                monitor = executor.step("reading");
            }
        }
        run.close_task()?;
        run.compute(executor, sink, !self.is_piped)
    }
}

struct Run {
    predictor: Predictor,
    dir: RunDir,
    roll: Roll,
    /// Of each distinct chain, by half of its hash.
    places: HashMap<[u8; 16], Place>,
    /// The task that is being filled.
    inputs: Vec<Input>,
    load: Load,
    /// Those that wait to be computed, and the keys of all.
    tasks: Vec<CostedTask>,
    keys: Vec<Digest>,
}

impl Run {
    fn add(&mut self, chain: &Chain) -> Result<()> {
        let input = self.predictor.model.input(chain)?;
        let hash = *input.digest().0.first_chunk().expect("a hash has 32 bytes");
        let next = (self.keys.len() as u32, self.inputs.len() as u32);
        let place = *self.places.entry(hash).or_insert(next);
        self.roll.add(chain, place)?;
        if place == next {
            self.inputs.push(input);
            if self.load.add(&self.predictor.model, chain)? {
                self.close_task()?;
            }
        }
        Ok(())
    }

    fn close_task(&mut self) -> Result<()> {
        let (inputs, load, model) = (
            take(&mut self.inputs),
            take(&mut self.load),
            &self.predictor.model,
        );
        if inputs.is_empty() {
            return Ok(());
        }
        let bytes = postcard::to_stdvec(&inputs)?;
        let task = PredictTask {
            model: model.checksum(),
            weights: model.vectors().map(|vectors| vectors.input()),
            chains: Digest::of(&bytes),
            opened: Some(model.clone()),
        };
        self.dir.list_prediction(task.chains, task.key())?;
        self.dir.results().put_unsynced(task.chains, "", &bytes)?;
        self.keys.push(task.key());
        let weights = model.weights()?.map(|weights| weights.clone().into_bytes());
        self.tasks.push(CostedTask {
            name: format!(
                "part {} of the prediction ({} chains)",
                self.keys.len(),
                inputs.len()
            ),
            task: Task::Predict(task),
            work: load.work,
            memory: model.memory(load.residues)? + 2 * bytes.len() as u64,
            data_bytes: weights.as_ref().unwrap_or(model.bytes()).len() as u64,
        });
        Ok(())
    }

    /// Computes the tasks that wait, and passes on each chain once all before it are done.
    fn compute(
        &mut self,
        executor: &mut dyn Executor,
        sink: &mut dyn Sink,
        is_all: bool,
    ) -> Result<()> {
        let earlier = self.keys.len() - self.tasks.len();
        let batch = Batch {
            phase: "predicting",
            tasks: take(&mut self.tasks),
        };
        if is_all {
            executor.announce(std::slice::from_ref(&batch))?;
        }
        let model = self.predictor.model.clone();
        let offer = || {
            let weights = model.weights()?.zip(model.vectors());
            let weights = weights.map(|(own, vectors)| (vectors.input(), own.clone().into_bytes()));
            let own = (model.checksum(), model.bytes().clone());
            Ok(Offered::from_iter(weights.into_iter().chain([own])))
        };
        let mut read = Vec::new();
        executor.follow(batch, &offer, &mut |done| {
            self.write(earlier + done, &mut read, sink)
        })?;
        self.write(self.keys.len(), &mut read, sink)
    }

    /// Writes as far as the first `done` tasks allow. `read` holds the results that were last used.
    fn write(
        &mut self,
        done: usize,
        read: &mut Vec<(u32, Vec<Prediction>)>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        while let Some((chain, (task, index))) = self.roll.next_before(done as u32)? {
            let own = match read.iter().position(|(number, _)| *number == task) {
                Some(position) => read.remove(position),
                None => {
                    let stored = self.dir.results().get(self.keys[task as usize])?;
                    (task, PredictTask::predictions(&stored.result)?)
                }
            };
            let prediction = vec![own.1[index as usize].clone()];
            // The current task's, and that of the last repeat.
            read.truncate(1);
            read.insert(0, own);
            let class = self.predictor.class.as_deref();
            sink.write(&chain, &with_classes(prediction, class)?[0])?;
        }
        Ok(())
    }
}
