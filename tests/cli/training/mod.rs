//! Runs with real processes. Whatever befalls one, it must end in the undisturbed run's bytes.

mod array;
mod basics;
mod crashes;
mod disk;
mod faulty_workers;
mod network;
mod operations;
mod security;
mod transfers;
mod tune;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use base::Digest;
use serde_json::Value;

use crate::harness::{Outcome, Process, Sandbox, repository, wait_for};

static CORPUS: LazyLock<String> = LazyLock::new(|| repository("examples/train.jsonl.gz"));

/// The job of most tests, and its number of tasks.
const SMALL: [&str; 4] = ["--members", "2", "--features", "24"];
const TASKS: usize = 12;
const ACCESS: &str = "model.run/access.json";

static UNDISTURBED: LazyLock<Digest> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.run(&train(&[])).succeeds();
    Digest::of(&sandbox.read("model"))
});

fn train<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["train", &CORPUS, "-o", "model"], &SMALL[..], flags].concat()
}

fn join<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["worker", "--join", ACCESS, "--threads", "2"], flags].concat()
}

/// Without vector instructions a task lasts long enough to be interrupted.
fn spawn_slow(sandbox: &Sandbox, args: &[&str]) -> Process {
    Process::start(sandbox.command(args).env("PSRSM_ISA", "scalar"))
}

#[track_caller]
fn assert_undisturbed(sandbox: &Sandbox, outcome: &Outcome) {
    outcome.succeeds();
    assert_eq!(Digest::of(&sandbox.read("model")), *UNDISTURBED);
}

fn status(sandbox: &Sandbox) -> Value {
    sandbox.run(&["status", "model.run", "--json"]).json()
}

fn results(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.path("model.run/results"))
        .into_iter()
        .flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_none()).collect()
}

fn wait_for_results(sandbox: &Sandbox, count: usize) {
    wait_for("results", || {
        (results(sandbox).len() >= count).then_some(())
    });
}

fn timings(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&sandbox.read("model.run/timings.json")).unwrap()
}

/// By the last coordinator.
fn tasks_computed(sandbox: &Sandbox) -> usize {
    timings(sandbox)["tasks"].as_array().unwrap().len()
}

fn chains() -> Vec<protein::Chain> {
    protein::corpus::read(CORPUS.as_ref()).unwrap()
}

fn write_corpus(sandbox: &Sandbox, name: &str, chains: impl IntoIterator<Item = protein::Chain>) {
    let output = psrsm::Gate::default().allow(&sandbox.path(name), &psrsm::kind::CORPUS);
    protein::corpus::write(&output.unwrap(), chains).unwrap();
}
