use super::*;

const A: WorkerId = WorkerId(1);
const B: WorkerId = WorkerId(2);
const FIRST: TaskId = TaskId(0);

/// Tasks of these costs and one unit of memory; workers A, B... of these cores and ample memory.
fn scheduler(costs: &[f64], cores: &[usize]) -> Scheduler {
    let mut scheduler = Scheduler::new(LEASE);
    scheduler.begin(costs.iter().map(|&cost| demand(cost, 1)));
    for (id, &cores) in (1..).zip(cores) {
        scheduler.joined(WorkerId(id), Capacity { cores, memory: 100 }, [], at(0));
    }
    scheduler
}

fn start(worker: WorkerId, task: usize, threads: usize) -> Command {
    Command::Start(worker, TaskId(task), threads)
}

fn succeed(scheduler: &mut Scheduler, worker: WorkerId, task: usize) {
    scheduler.computed(worker, TaskId(task), 0);
    scheduler.succeeded(worker, TaskId(task), Digest::of(b"right"), None);
    forget_echo(scheduler, worker, task);
}

/// Drops the cancellation that answers a worker's own report.
fn forget_echo(scheduler: &mut Scheduler, worker: WorkerId, task: usize) {
    let echo = Command::Cancel(worker, TaskId(task));
    assert_eq!(
        scheduler
            .commands
            .extract_if(.., |command| *command == echo)
            .count(),
        1
    );
}

#[test]
fn the_largest_tasks_start_first_and_the_last_gets_the_idle_core() {
    let mut scheduler = scheduler(&[2.0, 3.0, 2.5], &[2]);
    assert_eq!(
        scheduler.checked_dispatch(at(0)),
        [start(A, 1, 1), start(A, 2, 1)]
    );
    succeed(&mut scheduler, A, 2);
    assert_eq!(scheduler.checked_dispatch(at(1)), [start(A, 0, 1)]);
    succeed(&mut scheduler, A, 1);
    let widen = Command::Widen(A, FIRST, 2);
    assert_eq!(scheduler.checked_dispatch(at(1)), [widen]);
}

#[test]
fn a_task_waits_for_a_worker_that_it_fits() {
    let mut scheduler = scheduler(&[], &[1]);
    scheduler.begin([demand(1.0, 500)]);
    assert_eq!(scheduler.checked_dispatch(at(0)), []);
    assert_eq!(scheduler.oversized(), Some(FIRST));
    scheduler.joined(
        B,
        Capacity {
            cores: 1,
            memory: 500,
        },
        [],
        at(0),
    );
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(B, 0, 1)]);
}

#[test]
fn among_equals_the_worker_that_has_the_data_is_chosen() {
    let mut scheduler = scheduler(&[], &[1, 1]);
    let needing = |data| Demand {
        data: Some(Digest::of(data)),
        ..demand(1.0, 1)
    };
    scheduler.begin([needing(b"x"), needing(b"y")]);
    assert_eq!(
        scheduler.checked_dispatch(at(0)),
        [start(A, 0, 1), start(B, 1, 1)]
    );
    succeed(&mut scheduler, A, 0);
    succeed(&mut scheduler, B, 1);
    scheduler.begin([needing(b"y")]);
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(B, 0, 1)]);
}

#[test]
fn a_silent_worker_loses_its_task() {
    let mut scheduler = scheduler(&[100.0], &[1, 1]);
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(A, 0, 1)]);
    scheduler.heard(B, at(10));
    assert_eq!(scheduler.checked_dispatch(at(10)), []);
    assert_eq!(
        scheduler.checked_dispatch(at(11)),
        [Command::Evict(A), start(B, 0, 1)]
    );
}

#[test]
fn a_straggler_is_duplicated_and_the_loser_cancelled() {
    let mut scheduler = scheduler(&[4.0], &[1, 1, 1]);
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(A, 0, 1)]);
    assert_eq!(scheduler.checked_dispatch(at(5)), []);
    assert_eq!(scheduler.checked_dispatch(at(7)), [start(B, 0, 1)]);
    succeed(&mut scheduler, B, 0);
    assert_eq!(
        scheduler.checked_dispatch(at(8)),
        [Command::Cancel(A, FIRST)]
    );
}

#[test]
fn a_returning_worker_keeps_a_task_if_it_is_ahead() {
    for (progress, loser) in [(0.9, A), (0.1, B)] {
        let mut scheduler = scheduler(&[100.0], &[1]);
        scheduler.checked_dispatch(at(0));
        scheduler.progressed(A, FIRST, 0.5);
        let kept = [(
            FIRST,
            Attempt {
                threads: 1,
                progress,
                ..Attempt::default()
            },
        )];
        scheduler.joined(
            B,
            Capacity {
                cores: 1,
                memory: 1,
            },
            kept,
            at(1),
        );
        assert_eq!(
            scheduler.checked_dispatch(at(1)),
            [Command::Cancel(loser, FIRST)]
        );
    }
}

#[test]
fn a_failed_task_tries_other_workers_before_it_ends_the_run() {
    let mut scheduler = scheduler(&[1.0], &[1, 1]);
    for worker in [A, B, A] {
        assert_eq!(scheduler.checked_dispatch(at(0)), [start(worker, 0, 1)]);
        scheduler.failed(worker, FIRST, "no luck".into(), false);
        forget_echo(&mut scheduler, worker, 0);
    }
    let reason = Reason::Failed {
        times: 3,
        worker: A,
        cause: "no luck".into(),
    };
    assert_eq!(scheduler.dispatch(at(0))[0], Command::Abort(FIRST, reason));
}

#[test]
fn a_task_that_kills_its_workers_ends_the_run_but_a_flapping_link_does_not() {
    for (distinct, aborts) in [(1, 0), (DEATHS as u64, 1)] {
        let (mut scheduler, mut commands) = (scheduler(&[1.0], &[]), Vec::new());
        for death in 0..DEATHS as u64 {
            let worker = WorkerId(death % distinct);
            scheduler.joined(
                worker,
                Capacity {
                    cores: 1,
                    memory: 1,
                },
                [],
                at(0),
            );
            scheduler.checked_dispatch(at(0));
            scheduler.lost(worker);
            commands.extend(scheduler.checked_dispatch(at(0)));
        }
        assert_eq!(commands.len(), aborts);
        assert!(
            commands
                .iter()
                .all(|command| matches!(command, Command::Abort(..)))
        );
    }
}

#[test]
fn time_left_follows_the_real_pace() {
    let mut scheduler = scheduler(&[10.0, 10.0, 10.0, 10.0], &[1]);
    scheduler.checked_dispatch(at(0));
    assert_eq!(scheduler.time_left(at(0)), Some(at(40)));
    scheduler.progressed(A, FIRST, 0.5);
    assert_eq!(scheduler.time_left(at(10)), Some(at(70)));
    scheduler.succeeded(A, FIRST, Digest::of(b""), Some(20.0));
    assert_eq!(
        (scheduler.fraction_done(), scheduler.time_left(at(20))),
        (0.25, Some(at(60)))
    );
}

#[test]
fn an_input_that_tasks_share_is_counted_once() {
    let mut scheduler = scheduler(&[], &[4]);
    scheduler.begin(
        [Demand {
            data: Some(Digest::of(b"weights")),
            data_bytes: 70,
            ..demand(1.0, 80)
        }; 8],
    );
    scheduler.checked_dispatch(at(0));
    assert_eq!(scheduler.held().count(), 3);
}

#[test]
fn a_result_counts_against_memory_until_it_is_stored() {
    let mut scheduler = scheduler(&[], &[1]);
    scheduler.begin([demand(1.0, 60); 3]);
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(A, 0, 1)]);
    scheduler.computed(A, FIRST, 30);
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(A, 1, 1)]);
    scheduler.computed(A, TaskId(1), 30);
    assert_eq!(scheduler.checked_dispatch(at(0)), []);
    succeed(&mut scheduler, A, 0);
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(A, 2, 1)]);
}

#[test]
fn a_small_worker_finds_its_task_behind_any_number_of_large_ones() {
    let mut scheduler = scheduler(&[], &[1]);
    let large = std::iter::repeat_n(demand(2.0, 500), 1000);
    scheduler.begin(large.chain([demand(1.0, 100)]));
    assert_eq!(scheduler.checked_dispatch(at(0)), [start(A, 1000, 1)]);
}
