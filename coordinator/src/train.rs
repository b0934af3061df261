//! A run as the pipeline's executor.

use std::path::Path;

use anyhow::Result;
use base::Monitor;
use pipeline::{Batch, Executor, Offer, RunDir};

use crate::{Estimate, Run};

impl Run {
    /// For workers that go on to serve it.
    pub fn offer_model(&mut self, path: &Path) {
        self.model = Some(path.to_owned());
    }
}

impl Executor for Run {
    fn run_dir(&self) -> &RunDir {
        &self.dir
    }

    fn compute(&mut self, batch: Batch, offer: Offer) -> Result<()> {
        let offered = offer()?;
        Run::compute(self, batch.phase, batch.tasks, offered.clone())?;
        offered
            .into_keys()
            .for_each(|key| self.inputs.withdraw(key));
        Ok(())
    }

    fn step(&mut self, phase: &'static str) -> &dyn Monitor {
        let _ = self.work(phase, |_| Ok(()));
        &*self.board
    }

    fn announce(&mut self, batches: &[Batch]) -> Result<()> {
        let estimate = Estimate::of(batches, &self.dir.results(), &self.local);
        self.board.observer.estimate(&estimate);
        Ok(())
    }
}
