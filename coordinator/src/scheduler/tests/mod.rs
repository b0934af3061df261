mod faults;
mod makespan;
mod scale;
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
    fn all_tasks(&self) -> impl Iterator<Item = (TaskId, &tasks::Task)> {
        (0..self.tasks.len()).map(|id| (TaskId(id), &self.tasks[TaskId(id)]))
    }

    /// What holds after every event.
    fn check_invariants(&self) {
        let (mut waiting, mut done) = (BTreeSet::new(), 0);
        for (id, task) in self.all_tasks() {
            done += usize::from(task.result.is_some());
            if task.result.is_none() && task.holders.is_empty() {
                waiting.insert(id);
            }
            let holding = self
                .workers
                .iter()
                .filter(|(_, w)| w.attempts.contains_key(&id));
            assert!(
                holding.map(|(id, _)| id).eq(&task.holders),
                "the two records of leases differ"
            );
            assert!(
                task.holders.len() <= if task.result.is_some() { 0 } else { 2 },
                "too many attempts"
            );
        }
        assert_eq!(waiting, self.tasks.waiting().collect());
        assert_eq!(waiting, self.tasks.waiting_within(u64::MAX).collect());
        let cost: f64 = waiting.iter().map(|&id| self.tasks[id].demand.cost).sum();
        assert!((cost - self.tasks.waiting_cost).abs() < 1e-9);
        assert_eq!(done, self.done());
        assert_eq!(done + self.held().count() + waiting.len(), self.tasks.len());
        for worker in self.workers.values() {
            // A result may cross its cancellation, and so turn up on a worker that is full.
            let results: u64 = worker.attempts.values().map(|a| a.result_bytes).sum();
            assert!(
                worker.busy_cores() <= worker.capacity.cores,
                "too many threads"
            );
            assert!(
                self.memory_with(worker, None) - results <= worker.capacity.memory,
                "too much memory"
            );
        }
    }

    /// `dispatch`, and what holds after it.
    fn checked_dispatch(&mut self, now: Duration) -> Vec<Command> {
        let commands = self.dispatch(now);
        self.check_invariants();
        for command in &commands {
            if let Command::Start(worker, ..) = command {
                let worker = &self.workers[worker];
                assert!(
                    self.memory_with(worker, None) <= worker.capacity.memory,
                    "a task starts in the memory of a result"
                );
            }
        }
        for (id, worker) in &self.workers {
            assert!(
                now <= worker.heard + self.lease,
                "a silent worker kept its lease"
            );
            if worker.free_cores() == 0 {
                continue;
            }
            assert_eq!(worker.busy_cores(), 0, "a core idles beside a running task");
            for task in self.tasks.waiting() {
                assert!(
                    !self.fits(worker, task) || self.tasks[task].failed_on.contains(id),
                    "a task waits beside an idle worker"
                );
            }
        }
        commands
    }
}
