//! The tasks of a batch, with the indexes and totals that spare a dispatch from scanning them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Index;

use base::Digest;

use super::types::{Demand, TaskId, WorkerId};

pub struct Task {
    pub demand: Demand,
    pub result: Option<(Digest, WorkerId)>,
    pub holders: BTreeSet<WorkerId>,
    pub failed_on: Vec<WorkerId>,
}

#[derive(Default)]
pub struct Tasks {
    all: Vec<Task>,
    /// The tasks that wait for a worker. Positive floats have the order of their bits.
    by_cost: BTreeSet<(Reverse<u64>, TaskId)>,
    by_memory: BTreeSet<(u64, TaskId)>,
    pub waiting_cost: f64,
    pub total_cost: f64,
    pub done: usize,
    #[cfg(test)]
    pub lookups: std::cell::Cell<usize>,
}

impl Tasks {
    pub fn new(demands: impl IntoIterator<Item = Demand>) -> Self {
        let mut tasks = Self::default();
        for (id, demand) in demands.into_iter().enumerate() {
            tasks.all.push(Task {
                demand,
                result: None,
                holders: BTreeSet::new(),
                failed_on: Vec::new(),
            });
            tasks.total_cost += demand.cost;
            tasks.update(TaskId(id), |_| ());
        }
        tasks
    }

    /// The only way to change a task, so that the indexes and totals follow.
    pub fn update<T>(&mut self, id: TaskId, change: impl FnOnce(&mut Task) -> T) {
        let task = &mut self.all[id.0];
        self.done -= usize::from(task.result.is_some());
        change(task);
        self.done += usize::from(task.result.is_some());
        let Demand { cost, memory, .. } = task.demand;
        let waits = task.result.is_none() && task.holders.is_empty();
        if waits && self.by_memory.insert((memory, id)) {
            self.by_cost.insert((Reverse(cost.to_bits()), id));
            self.waiting_cost += cost;
        } else if !waits && self.by_memory.remove(&(memory, id)) {
            self.by_cost.remove(&(Reverse(cost.to_bits()), id));
            // Rounding must not outlast the last task.
            self.waiting_cost = if self.by_cost.is_empty() {
                0.0
            } else {
                self.waiting_cost - cost
            };
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// The costliest first.
    pub fn waiting(&self) -> impl ExactSizeIterator<Item = TaskId> {
        self.by_cost.iter().map(|&(_, id)| self.counted(id))
    }

    /// Those that need at most this much memory, the largest first.
    pub fn waiting_within(&self, memory: u64) -> impl Iterator<Item = TaskId> {
        let fitting = self.by_memory.range(..=(memory, TaskId(usize::MAX)));
        fitting.rev().map(|&(_, id)| self.counted(id))
    }

    fn counted(&self, id: TaskId) -> TaskId {
        #[cfg(test)]
        self.lookups.update(|count| count + 1);
        id
    }
}

impl Index<TaskId> for Tasks {
    type Output = Task;

    fn index(&self, id: TaskId) -> &Task {
        &self.all[self.counted(id).0]
    }
}
