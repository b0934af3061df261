//! Processes that die, freeze or are told to stop.

use std::os::unix::process::CommandExt;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::*;

/// A coordinator without workers of its own, and a slow worker in the middle of the job.
fn under_way(sandbox: &Sandbox, flags: &[&str]) -> (Process, Process) {
    let coordinator = sandbox.spawn(&train(&[&["--workers", "0"], flags].concat()));
    let worker = spawn_slow(sandbox, &join(&[]));
    wait_for_results(sandbox, 1);
    (coordinator, worker)
}

/// A slow run with two local workers, in a process group of its own, and those workers.
fn local_run(sandbox: &Sandbox) -> (Process, Vec<Pid>) {
    let mut command = sandbox.command(&train(&["--workers", "2", "--threads", "1"]));
    let coordinator = Process::start(command.env("PSRSM_ISA", "scalar").process_group(0));
    wait_for_results(sandbox, 1);
    let workers = wait_for("two workers", || {
        let status = status(sandbox);
        let pid = |worker: &Value| worker["name"].as_str()?.rsplit(':').next()?.parse().ok();
        let pids = status["workers"]
            .as_array()?
            .iter()
            .filter_map(pid)
            .map(Pid::from_raw);
        Some(Vec::from_iter(pids)).filter(|pids| pids.len() == 2)
    });
    (coordinator, workers)
}

fn wait_until_gone(workers: &[Pid]) {
    // An orphan stays a zombie where nothing reaps it, as in a bare container.
    let zombie = |pid| {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z"))
    };
    let gone = |&pid: &Pid| kill(pid, None).is_err() || zombie(pid);
    wait_for("the workers to exit", || {
        workers.iter().all(gone).then_some(())
    });
}

#[track_caller]
fn assert_resumes(sandbox: &Sandbox) {
    let finished = results(sandbox).len();
    assert!((1..TASKS).contains(&finished) && !sandbox.path("model").exists());
    assert_eq!(status(sandbox)["state"], "stopped");
    assert_undisturbed(sandbox, &sandbox.run(&train(&[])));
    assert_eq!(tasks_computed(sandbox), TASKS - finished);
}

#[test]
fn a_killed_workers_tasks_go_to_a_late_one() {
    let sandbox = Sandbox::new();
    let (coordinator, victim) = under_way(&sandbox, &[]);
    victim.signal(Signal::SIGKILL);
    sandbox.run(&join(&[])).succeeds();
    assert_undisturbed(&sandbox, coordinator.wait().logs("its connection broke"));
}

#[test]
fn a_frozen_worker_loses_its_lease_and_returns_when_thawed() {
    let sandbox = Sandbox::new();
    let (mut coordinator, frozen) = under_way(&sandbox, &["--lease", "0.5"]);
    frozen.signal(Signal::SIGSTOP);
    coordinator.wait_for_log("its lease expired");
    frozen.signal(Signal::SIGCONT);
    wait_for("a second connection", || {
        (frozen.stderr().matches("joined").count() > 1).then_some(())
    });
    let _second = sandbox.spawn(&join(&[]));
    assert_undisturbed(&sandbox, &coordinator.wait());
    frozen.wait().succeeds();
}

#[test]
fn an_idle_worker_duplicates_a_frozen_ones_tasks_before_the_lease_ends() {
    let sandbox = Sandbox::new();
    let (coordinator, frozen) = under_way(&sandbox, &["--lease", "3600"]);
    frozen.signal(Signal::SIGSTOP);
    sandbox.run(&join(&[])).succeeds();
    assert_undisturbed(&sandbox, &coordinator.wait());
    assert_eq!(status(&sandbox)["lost_workers"], 0);
}

#[test]
fn a_terminated_worker_gives_its_tasks_back() {
    let sandbox = Sandbox::new();
    let (mut coordinator, leaver) = under_way(&sandbox, &[]);
    leaver.signal(Signal::SIGTERM);
    // Not a success, after which Kubernetes would never replace a worker.
    assert_eq!(leaver.wait().status.code(), Some(143));
    coordinator.wait_for_log(" left");
    sandbox.run(&join(&[])).succeeds();
    assert_undisturbed(&sandbox, &coordinator.wait());
    assert_eq!(status(&sandbox)["lost_workers"], 0);
}

#[test]
fn a_worker_with_only_a_copy_of_the_access_file_outlives_the_coordinator_and_loses_no_work() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    let mut worker = spawn_slow(
        &elsewhere,
        &["worker", "--join", "copy.json", "--threads", "2"],
    );
    worker.wait_for_log("copy.json does not exist");
    let args = train(&["--workers", "0", "--verbose"]);
    let mut first = sandbox.spawn(&args);
    first.wait_for_log("listening");
    fs::copy(sandbox.path(ACCESS), elsewhere.path("copy.json")).unwrap();
    wait_for_results(&sandbox, 1);
    drop(first);
    worker.wait_for_log("while the coordinator was away");
    elsewhere.write("copy.json", "damaged");

    let to_do = TASKS - results(&sandbox).len();
    let second = sandbox.run(&args);
    assert_undisturbed(&sandbox, &second);
    assert!(second.stderr.matches("starts on worker").count() < to_do);
    assert_eq!(
        worker
            .wait()
            .succeeds()
            .stderr
            .matches("computed task")
            .count(),
        TASKS
    );
}

#[test]
fn a_killed_local_worker_is_replaced() {
    let sandbox = Sandbox::new();
    let (mut coordinator, workers) = local_run(&sandbox);
    kill(workers[0], Signal::SIGKILL).unwrap();
    kill(workers[1], Signal::SIGTERM).unwrap();
    coordinator.wait_for_log("starting another");
    assert_undisturbed(&sandbox, &coordinator.wait());
}

#[test]
fn a_run_resumes_after_any_signal_and_leaves_no_worker() {
    type Send = fn(Pid, Signal) -> nix::Result<()>;
    for (send, signal, exit_code) in [
        (kill as Send, Signal::SIGKILL, None),
        (killpg, Signal::SIGKILL, None),
        (kill, Signal::SIGTERM, Some(143)),
        // As a terminal sends Ctrl-C.
        (killpg, Signal::SIGINT, Some(130)),
    ] {
        let sandbox = Sandbox::new();
        let (coordinator, workers) = local_run(&sandbox);
        send(coordinator.pid(), signal).unwrap();
        assert_eq!(coordinator.wait().status.code(), exit_code);
        wait_until_gone(&workers);
        assert_resumes(&sandbox);
    }
}

#[test]
fn two_coordinators_cannot_share_a_run_directory() {
    let sandbox = Sandbox::new();
    let mut first = sandbox.spawn(&train(&["--workers", "0"]));
    first.wait_for_log("listening");
    sandbox
        .run(&train(&["--seed", "1"]))
        .fails_with("in use by another psrsm");
    sandbox.run(&join(&[])).succeeds();
    assert_undisturbed(&sandbox, &first.wait());
}
