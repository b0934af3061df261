//! The threads of one task: a rayon pool that can grow while the task runs.

use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

/// A pool's size is fixed when it is built, but its threads need not all be started then. One
/// that starts late simply begins to steal work.
pub struct Crew {
    pool: ThreadPool,
    reserve: Vec<ThreadBuilder>,
    started: Vec<Instant>,
}

impl Crew {
    /// With no thread started yet.
    pub fn new(most: usize) -> Result<Self> {
        let mut reserve = Vec::new();
        let builder = ThreadPoolBuilder::new()
            .num_threads(most)
            .spawn_handler(|thread| {
                reserve.push(thread);
                Ok(())
            });
        let pool = builder.build()?;
        Ok(Self {
            pool,
            reserve,
            started: Vec::new(),
        })
    }

    pub fn widen(&mut self, threads: usize) -> Result<()> {
        while self.started.len() < threads
            && let Some(next) = self.reserve.pop()
        {
            thread::Builder::new()
                .spawn(|| next.run())
                .context("cannot start a thread")?;
            self.started.push(Instant::now());
        }
        Ok(())
    }

    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        self.pool.spawn(work);
    }

    /// Until `end`, the seconds since the first thread started, and their sum over all threads.
    pub fn seconds(&self, end: Instant) -> (f64, f64) {
        let ages = self
            .started
            .iter()
            .map(|&start| (end - start).as_secs_f64());
        (ages.clone().fold(0.0, f64::max), ages.sum())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_late_thread_joins_work_that_is_under_way() {
        let mut crew = Crew::new(4).unwrap();
        let (sender, finished) = mpsc::channel();
        crew.widen(1).unwrap();
        crew.spawn(move || {
            let both = Barrier::new(2);
            rayon::join(|| both.wait(), || both.wait());
            sender.send(()).unwrap();
        });
        assert!(finished.recv_timeout(Duration::from_millis(50)).is_err());
        crew.widen(2).unwrap();
        finished.recv().unwrap();
    }
}
