//! The threads of one task: a rayon pool that can grow while the task runs.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

/// A pool's size is fixed when it is built, but its threads need not all be started then. One
/// that starts late simply begins to steal work.
pub struct Pool {
    pool: ThreadPool,
    reserve: Vec<ThreadBuilder>,
    started: Vec<Instant>,
    cores: Arc<Semaphore>,
}

impl Pool {
    /// With no thread started yet. Each waits for one of the worker's `cores`, and holds it until
    /// the pool is dropped and its work has returned.
    pub fn new(most: usize, cores: Arc<Semaphore>) -> Result<Self> {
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
            cores,
        })
    }

    pub fn widen(&mut self, threads: usize) -> Result<()> {
        while self.started.len() < threads
            && let Some(next) = self.reserve.pop()
        {
            let (runtime, cores) = (Handle::current(), self.cores.clone());
            thread::Builder::new()
                .spawn(move || {
                    let _core = runtime.block_on(cores.acquire());
                    next.run();
                })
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

    #[tokio::test]
    async fn a_late_thread_joins_work_that_is_under_way() {
        let mut pool = Pool::new(4, Semaphore::new(4).into()).unwrap();
        let (sender, finished) = mpsc::channel();
        pool.widen(1).unwrap();
        pool.spawn(move || {
            let both = Barrier::new(2);
            rayon::join(|| both.wait(), || both.wait());
            sender.send(()).unwrap();
        });
        assert!(finished.recv_timeout(Duration::from_millis(50)).is_err());
        pool.widen(2).unwrap();
        finished.recv().unwrap();
    }

    #[tokio::test]
    async fn the_core_of_a_dropped_pool_passes_on_when_its_work_returns() {
        let cores = Arc::new(Semaphore::new(1));
        let [mut first, mut second] = [(); 2].map(|()| Pool::new(1, cores.clone()).unwrap());
        let ((sender, begun), (stop, stopped)) = (mpsc::channel(), mpsc::channel::<()>());
        let also = sender.clone();
        first.widen(1).unwrap();
        first.spawn(move || {
            also.send("first").unwrap();
            let _ = stopped.recv();
        });
        assert_eq!(begun.recv(), Ok("first"));
        drop(first);
        second.widen(1).unwrap();
        second.spawn(move || sender.send("second").unwrap());
        assert!(begun.recv_timeout(Duration::from_millis(50)).is_err());
        drop(stop);
        assert_eq!(begun.recv(), Ok("second"));
    }
}
