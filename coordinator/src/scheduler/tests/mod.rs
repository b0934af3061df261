mod faults;
mod makespan;
mod scenarios;

use super::*;

const LEASE: Duration = Duration::from_secs(10);

fn at(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn demand(cost: f64, memory: u64) -> Demand {
    Demand {
        cost,
        memory,
        data: None,
        data_bytes: 0,
    }
}

impl Scheduler {
    /// What holds after every event.
    fn check_books(&self) {
        for (index, task) in self.tasks.iter().enumerate() {
            let holding = self
                .workers
                .iter()
                .filter(|(_, w)| w.attempts.contains_key(&TaskId(index)));
            assert!(
                holding.map(|(id, _)| id).eq(&task.holders),
                "the two records of leases differ"
            );
            assert!(
                task.holders.len() <= if task.result.is_some() { 0 } else { 2 },
                "too many attempts"
            );
        }
        for worker in self.workers.values() {
            assert!(
                worker.busy_cores() <= worker.capacity.cores,
                "too many threads"
            );
            assert!(
                self.memory_with(worker, None) <= worker.capacity.memory,
                "too much memory"
            );
        }
    }

    /// `dispatch`, and what holds after it.
    fn checked_dispatch(&mut self, now: Duration) -> Vec<Command> {
        let commands = self.dispatch(now);
        self.check_books();
        for (id, worker) in &self.workers {
            assert!(
                now <= worker.heard + self.lease,
                "a silent worker kept its lease"
            );
            if worker.free_cores() == 0 {
                continue;
            }
            assert_eq!(worker.busy_cores(), 0, "a core idles beside a running task");
            for task in &self.tasks {
                let waits = task.result.is_none() && task.holders.is_empty();
                let fits = task.demand.memory <= worker.capacity.memory;
                assert!(
                    !(waits && fits) || task.failed_on.contains(id),
                    "a task waits beside an idle worker"
                );
            }
        }
        commands
    }
}
