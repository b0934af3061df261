//! A run as the pipeline sees it.

use std::time::Instant;

use anyhow::Result;
use base::Monitor;
use pipeline::{Batch, Executor, Offer, Offered, RunDir};

use crate::batch::RunningBatch;
use crate::estimate::Estimate;
use crate::run::Run;

impl Executor for Run {
    fn run_dir(&self) -> &RunDir {
        &self.dir
    }

    fn compute(&mut self, batch: Batch, offer: Offer) -> Result<()> {
        self.enter(batch.phase);
        let inputs = self.inputs.clone();
        let batch = RunningBatch::new(self, batch.tasks)?;
        let began = Instant::now();
        if !batch.is_done() {
            inputs.offer(offer()?);
        }
        let work_seconds = began.elapsed().as_secs_f64() + batch.complete()?;
        inputs.offer(Offered::new());
        self.timings.end_phase(Some(work_seconds));
        Ok(())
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
