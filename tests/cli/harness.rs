//! What every black-box test needs: a scratch folder, the binary, and waiting without sleeping blind.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_psrsm");

/// Generous, because a loaded machine must not fail a test.
const PATIENCE: Duration = Duration::from_secs(300);

/// A file of this repository, such as `examples/README.md`.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A scratch folder in which commands run, so tests name their files by relative paths.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// `psrsm ARGS`, not yet started, for a test that sets its environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(args)
            .current_dir(self.0.path())
            .env("PSRSM_CACHE", self.path(".cache"))
            // MMseqs2 takes seconds to start, and most tests have no use for it.
            .env("PSRSM_NO_HOMOLOGUES", "1")
            .stdin(Stdio::null());
        command
    }

    /// The same, with a shell script in place of an outside tool.
    pub fn command_with_tool(&self, args: &[&str], tool: &str, script: &str) -> Command {
        // Written by a child, since a file that this process holds open cannot be executed.
        let write = r#"mkdir -p .bin; printf '#!/bin/sh\n%s\n' "$1" >.bin/$0; chmod +x .bin/$0"#;
        let mut shell = Command::new("sh");
        shell.args(["-ec", write, tool, script]);
        assert!(shell.current_dir(&self.0).status().unwrap().success());
        let path = std::env::var("PATH").unwrap();
        let mut command = self.command(args);
        command.env("PATH", format!("{}:{path}", self.path(".bin").display()));
        command.env_remove("PSRSM_NO_HOMOLOGUES");
        command
    }

    /// Runs `psrsm ARGS` to its end.
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.spawn(args).wait()
    }

    pub fn run_with_stdin(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let mut process = Process::start(self.command(args).stdin(Stdio::piped()));
        // A command that refuses its input may exit before it has read all of it.
        let _ = process
            .child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_ref());
        process.wait()
    }

    /// Starts `psrsm ARGS` in the background.
    pub fn spawn(&self, args: &[&str]) -> Process {
        Process::start(&mut self.command(args))
    }
}

/// A running command, killed when dropped.
pub struct Process {
    child: Child,
    output: TempDir,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let output = TempDir::new().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let child = command
            .stdout(file("stdout"))
            .stderr(file("stderr"))
            .spawn();
        let child = child.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        Self { child, output }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    /// What it has logged so far.
    pub fn stderr(&self) -> String {
        self.captured("stderr")
    }

    /// Waits for a line of the log that holds `text`, and returns that line.
    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) -> String {
        wait_for(&format!("{text:?} in the log"), || {
            let exited = self.child.try_wait().unwrap().is_some();
            let log = self.stderr();
            let line = log.lines().find(|line| line.contains(text));
            assert!(
                line.is_some() || !exited,
                "exited without logging {text:?}:\n{log}"
            );
            line.map(str::to_owned)
        })
    }

    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        let status = wait_for("the command to exit", || self.child.try_wait().unwrap());
        Outcome {
            status,
            stdout: self.captured("stdout"),
            stderr: self.stderr(),
        }
    }

    fn captured(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            eprintln!("log of process {}:\n{}", self.child.id(), self.stderr());
        }
    }
}

#[must_use = "check it with `succeeds` or `fails_with`"]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert!(self.status.success(), "{}:\n{}", self.status, self.stderr);
        self
    }

    /// A refusal, not a crash, whose message holds `text`.
    #[track_caller]
    pub fn fails_with(&self, text: &str) -> &Self {
        let refused = matches!(self.status.code(), Some(1 | 2));
        assert!(refused, "{}:\n{}", self.status, self.stderr);
        self.logs(text)
    }

    #[track_caller]
    pub fn logs(&self, text: &str) -> &Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.succeeds().stdout).unwrap()
    }
}

/// Polls until `probe` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
