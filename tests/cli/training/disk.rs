//! Damaged files and full disks.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::*;
use crate::harness::BINARY;

#[test]
fn damaged_files_cost_only_their_own_work() {
    let sandbox = Sandbox::new();
    sandbox.run(&train(&[])).succeeds();
    let files = results(&sandbox);
    let whole = fs::read(&files[0]).unwrap();
    let mut flipped = fs::read(&files[1]).unwrap();
    flipped[100] ^= 1;
    // Torn, corrupted, empty, and sound but another task's.
    for (file, content) in files
        .iter()
        .zip([&whole[..whole.len() / 2], &flipped, b"", &whole])
    {
        fs::write(file, content).unwrap();
    }
    for name in [
        "access.json",
        "status.json",
        "timings.json",
        "lock",
        "results/.psrsm-torn.tmp",
    ] {
        sandbox.write(&format!("model.run/{name}"), "{\"for");
    }
    fs::remove_file(sandbox.path("model")).unwrap();
    assert_undisturbed(
        &sandbox,
        sandbox.run(&train(&[])).logs("ignoring a damaged result"),
    );
    assert_eq!(tasks_computed(&sandbox), 4);
    assert!(!sandbox.path("model.run/results/.psrsm-torn.tmp").exists());
}

/// `wrapper` is a command line that ends in a shell script; in that, `"$@"` trains.
fn train_within(sandbox: &Sandbox, wrapper: &[&str]) -> Outcome {
    let mut command = Command::new(wrapper[0]);
    command
        .args(&wrapper[1..])
        .args(["sh", BINARY])
        .args(train(&[]));
    Process::start(command.current_dir(sandbox.path(""))).wait()
}

#[test]
fn a_write_that_fails_leaves_the_old_model_and_a_resumable_run() {
    let sandbox = Sandbox::new();
    let old = b"PSRSMSS\n and the rest of an old model";
    sandbox.write("model", old);
    // In blocks of 512 bytes: too few for the larger members, then for the model.
    for (blocks, message) in [(4, "cannot store member"), (200, "cannot write model")] {
        let script = format!("ulimit -f {blocks}; exec \"$@\"");
        train_within(&sandbox, &["sh", "-c", &script])
            .fails_with(message)
            .logs("File too large");
        assert_eq!(sandbox.read("model"), old);
    }
    assert_undisturbed(&sandbox, sandbox.run(&train(&[])).logs("reusing all"));
}

#[test]
#[ignore = "needs root and mount"]
fn a_full_disk_gives_a_clear_error_and_a_resumable_run() {
    let sandbox = Sandbox::new();
    let script = r#"set -e
        mkdir model.run
        mount -t tmpfs -o size=48k none model.run
        if "$@"; then exit 9; fi
        mount -o remount,size=4m model.run
        "$@""#;
    let outcome = train_within(&sandbox, &["unshare", "--mount", "sh", "-c", script]);
    assert_undisturbed(
        &sandbox,
        outcome.logs("No space left on device").logs("(reusing "),
    );
}

#[test]
#[ignore = "needs root and setpriv"]
fn status_reports_a_permission_error_as_one() {
    let sandbox = Sandbox::new();
    sandbox.run(&train(&[])).succeeds();
    for closed in ["model.run/status.json", "model.run"] {
        fs::set_permissions(sandbox.path(closed), fs::Permissions::from_mode(0o000)).unwrap();
        // Root without the right to read everything.
        let mut command = Command::new("setpriv");
        command.args([
            "--bounding-set=-all",
            "--inh-caps=-all",
            BINARY,
            "status",
            "model.run",
        ]);
        let outcome = Process::start(command.current_dir(sandbox.path(""))).wait();
        outcome.fails_with(&format!("cannot read {closed}: Permission denied"));
    }
}
