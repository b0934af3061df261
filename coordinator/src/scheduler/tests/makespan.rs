//! The paper's job on clusters without faults, where threads scale perfectly and messages are free.

use super::*;

/// 3,863,231 residues, in the estimated shares of the paper's six bins.
const BIN_RESIDUES: [usize; 6] = [162_256, 772_646, 876_953, 822_868, 521_536, 706_971];

/// Largest first. A member's time grows with the square of its bin.
fn paper_costs() -> Vec<f64> {
    let cost = |residues| 600.0 * (residues as f64 / BIN_RESIDUES[2] as f64).powi(2);
    let mut costs: Vec<f64> = BIN_RESIDUES
        .iter()
        .flat_map(|&residues| [cost(residues); 12])
        .collect();
    costs.sort_by(|a, b| b.total_cmp(a));
    costs
}

/// No schedule beats full use of every core; and of the k x workers + 1 largest tasks, some worker
/// must take k + 1.
fn lower_bound(costs: &[f64], workers: usize, cores: usize) -> f64 {
    let crowded = (0..costs.len().div_ceil(workers))
        .map(|k| costs[k * workers - k..=k * workers].iter().sum());
    crowded.fold(costs.iter().sum::<f64>() / workers as f64, f64::max) / cores as f64
}

fn makespan(costs: &[f64], workers: usize, cores: usize) -> f64 {
    let mut scheduler = Scheduler::new(at(u32::MAX.into()));
    scheduler.begin(costs.iter().map(|&cost| demand(cost, 1)));
    for id in 0..workers as u64 {
        scheduler.joined(WorkerId(id), Capacity { cores, memory: 100 }, [], at(0));
    }
    let mut now = 0.0;
    while scheduler.done() < costs.len() {
        scheduler.dispatch(Duration::from_secs_f64(now));
        let running: Vec<_> = (scheduler.workers.iter())
            .flat_map(|(&id, worker)| {
                worker
                    .attempts
                    .iter()
                    .map(move |(&task, &attempt)| (id, task, attempt))
            })
            .collect();
        let rate = |task: TaskId, attempt: Attempt| attempt.threads as f64 / costs[task.0];
        let ends = running
            .iter()
            .map(|&(_, task, attempt)| (1.0 - attempt.progress) / rate(task, attempt));
        let step = ends.fold(f64::INFINITY, f64::min);
        now += step;
        for (worker, task, attempt) in running {
            let progress = attempt.progress + step * rate(task, attempt);
            scheduler.progressed(worker, task, progress);
            if progress > 1.0 - 1e-9 {
                scheduler.succeeded(worker, task, Digest([0; 32]), Some(costs[task.0]));
            }
        }
    }
    now
}

#[test]
fn the_papers_job_ends_within_a_tenth_of_the_lower_bound() {
    let costs = paper_costs();
    let mut worst_of_all: f64 = 0.0;
    for cores in [1, 2, 4, 8, 64] {
        // With a worker for each task, more workers change nothing.
        let ratios = (2..=80).chain([100, 200, 500]).map(|workers| {
            (
                makespan(&costs, workers, cores) / lower_bound(&costs, workers, cores),
                workers,
            )
        });
        let ratios: Vec<_> = ratios.collect();
        let (worst, workers) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{cores} cores each: at worst {worst:.3} x the bound, on {workers} workers");
        assert!(
            ratios.iter().all(|(ratio, _)| *ratio > 0.999),
            "the bound is no bound"
        );
        worst_of_all = worst_of_all.max(*worst);
    }
    assert!(worst_of_all <= 1.1);
}
