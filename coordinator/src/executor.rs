//! A run as the pipeline sees it.

use std::time::Instant;

use anyhow::Result;
use base::Monitor;
use pipeline::{Batch, Executor, Follower, Offer, Offered, RunDir};

use crate::batch::RunningBatch;
use crate::estimate::Estimate;
use crate::run::Run;

impl Run {
    fn run_batch(&mut self, batch: Batch, offer: Offer, follower: Follower) -> Result<()> {
        self.enter(batch.phase);
        let inputs = self.inputs.clone();
        let batch = RunningBatch::new(self, batch.tasks)?;
        let began = Instant::now();
        if !batch.is_done() {
            inputs.offer(offer()?);
        }
        let work_seconds = began.elapsed().as_secs_f64() + batch.complete(follower)?;
        inputs.offer(Offered::new());
        self.timings.end_phase(Some(work_seconds));
        Ok(())
    }
}

impl Executor for Run {
    fn run_dir(&self) -> &RunDir {
        &self.dir
    }

    fn compute(&mut self, batch: Batch, offer: Offer) -> Result<()> {
        self.run_batch(batch, offer, &mut |_| Ok(()))
    }

    fn follow(&mut self, mut batch: Batch, offer: Offer, follower: Follower) -> Result<()> {
        // The scheduler starts the costliest first, and equals in their order.
        let all: f64 = batch.tasks.iter().map(|task| task.work).sum();
        let mean = all / batch.tasks.len() as f64;
        batch.tasks.iter_mut().for_each(|task| task.work = mean);
        self.run_batch(batch, offer, follower)
    }

    fn step(&mut self, phase: &'static str) -> &dyn Monitor {
        self.enter(phase);
        &*self.publisher
    }

    fn announce(&mut self, batches: &[Batch]) -> Result<()> {
        let estimate = Estimate::of(batches, &self.dir.results(), self.local);
        self.publisher.observer.estimate(&estimate);
        self.ensure_room(estimate.task_bytes)
    }
}
