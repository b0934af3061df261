//! Looking ahead when each worker has only a few tasks to come.
//!
//! Dealing the largest task to the first free worker can then end a run 18% late: the workers that
//! must take three tasks should have taken three small ones. This is Coffman, Garey and Johnson's
//! MULTIFIT: bisect for the earliest deadline by which a tight packing fits every task.

/// Beyond this many tasks a worker, dealing leaves time to even things out.
const TASKS_PER_WORKER: usize = 5;
/// Tasks times workers: it must stay quick enough to repeat whenever a core falls free.
const MAX_PAIRS: usize = 100_000;
const BISECTIONS: usize = 6;
/// Estimates are too rough to chase less.
const WORTHWHILE: f64 = 0.98;

#[derive(Clone, Copy)]
pub struct Load {
    pub cost: f64,
    pub cores: f64,
}

pub fn is_near_end(tasks: usize, workers: usize) -> bool {
    tasks <= TASKS_PER_WORKER * workers && tasks * workers <= MAX_PAIRS
}

/// For tasks of these costs, largest first, each one's worker.
/// `has_data(task, worker)` breaks ties.
pub fn pack(
    costs: &[f64],
    workers: &[Load],
    has_data: impl Fn(usize, usize) -> bool,
) -> Option<Vec<usize>> {
    let total = costs.iter().sum::<f64>() + workers.iter().map(|load| load.cost).sum::<f64>();
    let mut early = latest(workers).max(total / workers.iter().map(|load| load.cores).sum::<f64>());
    let mut loads = workers.to_vec();
    let mut best = deal(costs, &mut loads, has_data);
    let mut late = WORTHWHILE * latest(&loads);
    for _ in 0..BISECTIONS {
        if early >= late {
            break;
        }
        let deadline = (early + late) / 2.0;
        match best_fit(costs, workers.to_vec(), deadline) {
            Some(choices) => (best, late) = (Some(choices), deadline),
            None => early = deadline,
        }
    }
    best
}

fn latest(workers: &[Load]) -> f64 {
    workers
        .iter()
        .map(|load| load.cost / load.cores)
        .fold(0.0, f64::max)
}

/// Gives each task to the worker that is through with it soonest.
fn deal(
    costs: &[f64],
    workers: &mut [Load],
    has_data: impl Fn(usize, usize) -> bool,
) -> Option<Vec<usize>> {
    let place = |(task, cost): (usize, &f64)| {
        let ends = workers
            .iter()
            .map(|load| (load.cost + cost) / load.cores)
            .enumerate();
        let by_data = |a, b| has_data(task, b).cmp(&has_data(task, a));
        let (worker, _) =
            ends.min_by(|a, b| a.1.total_cmp(&b.1).then_with(|| by_data(a.0, b.0)))?;
        workers[worker].cost += cost;
        Some(worker)
    };
    costs.iter().enumerate().map(place).collect()
}

/// Gives each task to the worker that it leaves with the least time to spare.
fn best_fit(costs: &[f64], mut workers: Vec<Load>, deadline: f64) -> Option<Vec<usize>> {
    let place = |cost: &f64| {
        let ends = workers
            .iter()
            .map(|load| (load.cost + cost) / load.cores)
            .enumerate();
        let (worker, _) = ends
            .filter(|&(_, end)| end <= deadline)
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        workers[worker].cost += cost;
        Some(worker)
    };
    costs.iter().map(place).collect()
}
