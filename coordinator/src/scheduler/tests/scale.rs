//! What a task costs the scheduler must not depend on how many there are.

use std::collections::VecDeque;

use super::*;

/// How often, for each task, the scheduler looks at any task. There is a dispatch and a forecast
/// after every result, and the workers are those that invite a long search: one that is short of
/// memory, one that no task fits, and one that keeps reconnecting.
fn lookups_per_task(tasks: usize) -> f64 {
    let mut scheduler = Scheduler::new(LEASE);
    scheduler.begin((0..tasks).map(|id| demand(1.0 + (id % 97) as f64, 10 + id as u64 % 97)));
    let join = |scheduler: &mut Scheduler, id, cores, memory| {
        scheduler.joined(WorkerId(id), Capacity { cores, memory }, [], at(0));
    };
    join(&mut scheduler, 0, 2, 1000);
    join(&mut scheduler, 1, 4, 150);
    let mut running = VecDeque::new();
    while scheduler.done() < tasks {
        join(&mut scheduler, 2, 1, 5);
        for command in scheduler.dispatch(at(0)) {
            if let Command::Start(worker, task, ..) = command {
                running.push_back((worker, task));
            }
        }
        assert!(scheduler.time_left(at(0)).is_some() && scheduler.fraction_done() < 1.0);
        assert_eq!(scheduler.oversized(), None);
        let (worker, task) = running.pop_front().unwrap();
        scheduler.succeeded(worker, task, Digest([0; 32]), Some(1.0));
    }
    scheduler.tasks.lookups.get() as f64 / tasks as f64
}

#[test]
fn a_task_costs_as_much_among_150_000_as_among_1_500() {
    let [few, many] = [1_500, 150_000].map(lookups_per_task);
    println!("lookups for each task: {few:.0} among 1,500, and {many:.0} among 150,000");
    assert!(many < 1.1 * few);
}
