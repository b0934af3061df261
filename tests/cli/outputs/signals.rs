//! A signal leaves no temporary file and no child process.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use nix::sys::signal::{SigHandler, Signal, kill, signal};
use nix::unistd::Pid;

use crate::harness::{Process, Sandbox, wait_for};
use crate::models::{chain, corpus, sandbox, words};

const SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];

/// The tests' own parent may ignore a signal, which a command would inherit.
#[allow(unsafe_code)]
fn handle(command: &mut Command, handled: Signal, handler: SigHandler) -> &mut Command {
    // SAFETY: `signal` is async-signal-safe, and neither handler runs any code.
    unsafe { command.pre_exec(move || Ok(signal(handled, handler).map(drop)?)) }
}

/// A run directory stays, for the same command to go on from.
fn entries(sandbox: &Sandbox, folder: &str) -> usize {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap().flatten();
    entries.filter(|own| own.file_name() != "p.tsv.run").count()
}

/// A prediction that has begun its output, and waits for more input.
fn predicting(sandbox: &Sandbox, sent: Signal, handler: SigHandler) -> (Process, impl Write) {
    fs::create_dir_all(sandbox.path("out")).unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    let mut command = sandbox.command(&words("predict -m model - -o out/p.tsv"));
    let process = Process::start(handle(command.stdin(reader), sent, handler));
    // The command reads ahead before it begins.
    let chains = corpus(&[chain("a", 500)]);
    wait_for("a file", || {
        writer.write_all(chains.as_bytes()).unwrap();
        (entries(sandbox, "out") == 1).then_some(())
    });
    (process, writer)
}

#[test]
fn a_half_written_output_is_removed() {
    let sandbox = sandbox();
    let others = [
        Signal::SIGQUIT,
        Signal::SIGUSR1,
        Signal::SIGUSR2,
        Signal::SIGXCPU,
    ];
    for sent in SIGNALS.into_iter().chain(others) {
        let (process, _stdin) = predicting(&sandbox, sent, SigHandler::SigDfl);
        process.signal(sent);
        assert_eq!(process.wait().status.signal(), Some(sent as i32));
        assert_eq!(entries(&sandbox, "out"), 0);
    }
}

#[test]
fn a_hangup_ends_a_training_and_its_workers() {
    let sandbox = Sandbox::new();
    // Workers share its stderr, so the pipe reaches its end only when they have gone too.
    let (log, log_end) = std::io::pipe().unwrap();
    let mut command = sandbox.command(&words("train - -v -o model --workers 2"));
    handle(&mut command, Signal::SIGHUP, SigHandler::SigDfl);
    let mut child = command
        .stdin(Stdio::piped())
        .stderr(log_end)
        .spawn()
        .unwrap();
    drop(command);
    let _stdin = child.stdin.take();
    let mut lines = BufReader::new(log).lines().map(Result::unwrap);
    assert!(
        lines
            .by_ref()
            .filter(|line| line.starts_with("joined"))
            .nth(1)
            .is_some()
    );
    kill(Pid::from_raw(child.id() as i32), Signal::SIGHUP).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGHUP as i32));
    let ended = std::thread::spawn(move || lines.count());
    wait_for("the workers to end", || ended.is_finished().then_some(()));
    assert_eq!(entries(&sandbox, ""), 1);
}

#[test]
fn a_hangup_stays_ignored_under_nohup() {
    let sandbox = sandbox();
    let (process, stdin) = predicting(&sandbox, Signal::SIGHUP, SigHandler::SigIgn);
    process.signal(Signal::SIGHUP);
    drop(stdin);
    process.wait().succeeds();
    assert!(sandbox.read("out/p.tsv").starts_with(b"id\t"));
}

#[test]
fn a_tool_ends_with_its_own_children_and_its_folder() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("tmp")).unwrap();
    // The pipe reaches its end only when the tool and its child have both let go of it.
    let pipe = sandbox.path("alive");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let tool = "exec >alive; (sleep 100; echo survived) & touch started; wait";
    for (sent, arguments) in SIGNALS.into_iter().zip([
        "corpus split test.gz --train a --test b",
        "corpus filter test.gz --max-identity 30 -o a",
        "evaluate -m model test.gz --report a",
    ]) {
        let mut command = sandbox.command_with_tool(&words(arguments), "mmseqs", tool);
        command.env("TMPDIR", sandbox.path("tmp"));
        let process = Process::start(handle(&mut command, sent, SigHandler::SigDfl));
        let pipe = pipe.clone();
        let said = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
        wait_for("the tool", || fs::remove_file(sandbox.path("started")).ok());
        assert_eq!(entries(&sandbox, "tmp"), 1);
        process.signal(sent);
        assert_eq!(process.wait().status.signal(), Some(sent as i32));
        assert_eq!(entries(&sandbox, "tmp"), 0);
        assert_eq!(said.join().unwrap(), "");
    }
}
