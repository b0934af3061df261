//! Files that a release wrote open, whole, and give what they gave then. `tests/released/1` holds
//! those of format version 1, and the script that made them.

use std::process::Command;

use serde_json::Value;

use crate::harness::{Outcome, Sandbox, repository};
use crate::sequence_only::{checkpoint, run_with};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let files = [
        "tests/released/1/.",
        "examples/1UBI_A.pssm",
        "examples/classes.tsv",
    ];
    let copied = Command::new("cp")
        .arg("-R")
        .args(files.map(repository))
        .arg(sandbox.path(""))
        .status();
    assert!(copied.unwrap().success());
    checkpoint::write(&sandbox, "tiny", 1);
    sandbox
}

fn run(sandbox: &Sandbox, command: &str) -> Outcome {
    let weights = if command.contains("esm-8m") {
        ""
    } else {
        "tiny"
    };
    run_with(sandbox, command, &[("PSRSM_WEIGHTS", weights)])
}

/// Later releases may add keys to a chain, and change none.
fn predicts_and_trains_as_before(name: &str, train: &str) {
    let sandbox = sandbox();
    let predict = format!("predict -m {name}.model --class-model class.model 1UBI_A.pssm -f json");
    let now = run(&sandbox, &predict).json();
    let then: Value = serde_json::from_slice(&sandbox.read(&format!("{name}.json"))).unwrap();
    for (key, value) in then["chains"][0].as_object().unwrap() {
        assert_eq!(&now["chains"][0][key], value, "{key}");
    }
    run(&sandbox, &format!("train {train} -o again")).succeeds();
    assert!(sandbox.read("again") == sandbox.read(&format!("{name}.model")));
    let (corpus, _) = train.split_once(' ').unwrap();
    run(&sandbox, &format!("verify {name}.model {corpus}")).succeeds();
}

const PAPER: &str = "corpus.jsonl.gz --bins 80 -t 3";
const TINY: &str = "short.jsonl --recipe esm-tiny.toml";

#[test]
fn a_paper_model() {
    predicts_and_trains_as_before("paper", PAPER);
}

#[test]
fn a_model_with_a_second_stage() {
    predicts_and_trains_as_before("second-stage", "corpus.jsonl.gz --recipe second-stage.toml");
}

#[test]
fn a_model_on_a_tiny_language_model() {
    predicts_and_trains_as_before("esm-tiny", TINY);
}

#[test]
#[ignore = "downloads ESM-2 8M"]
fn a_model_on_esm_8m() {
    predicts_and_trains_as_before("esm-8m", "corpus.jsonl.gz --recipe esm-8m.toml");
}

#[test]
fn a_class_model() {
    let sandbox = sandbox();
    run(&sandbox, "class train classes.tsv --generations 2 -o again").succeeds();
    assert!(sandbox.read("again") == sandbox.read("class.model"));
}

#[test]
fn a_half_finished_array_keeps_its_numbers() {
    for (name, done, missing) in [("paper", 3, &[1, 3, 4][..]), ("esm-tiny", 1, &[1])] {
        let sandbox = sandbox();
        assert_eq!(
            run(&sandbox, &format!("status {name}-run --json")).json()["tasks"]["done"],
            done
        );
        run(&sandbox, &format!("task {name}-run 0")).logs("done already");
        missing
            .iter()
            .for_each(|task| _ = run(&sandbox, &format!("task {name}-run {task}")).succeeds());
        run(&sandbox, &format!("assemble {name}-run -o again")).succeeds();
        assert!(sandbox.read("again") == sandbox.read(&format!("{name}.model")));
    }
}

#[test]
fn a_coordinator_finishes_a_half_finished_run() {
    for (name, train, computed) in [("paper", PAPER, 3), ("esm-tiny", TINY, 4)] {
        let sandbox = sandbox();
        run(
            &sandbox,
            &format!("train {train} --run-dir {name}-run -o again"),
        )
        .succeeds();
        assert!(sandbox.read("again") == sandbox.read(&format!("{name}.model")));
        let timings = sandbox.read(&format!("{name}-run/timings.json"));
        let tasks = &serde_json::from_slice::<Value>(&timings).unwrap()["tasks"];
        assert_eq!(tasks.as_array().unwrap().len(), computed, "{tasks}");
    }
}
