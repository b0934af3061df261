//! An output never destroys what the user had.

use std::fs;
use std::process::Command;

use crate::harness::{BINARY, Process, Sandbox, repository};

fn shell(sandbox: &Sandbox, script: &str) {
    let mut command = Command::new("sh");
    command.args(["-ec", script, BINARY, &repository("examples/test.jsonl.gz")]);
    Process::start(command.current_dir(sandbox.path("")))
        .wait()
        .succeeds();
}

#[test]
fn a_corpus_inside_an_input_folder_is_not_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("in/one.fasta", ">one\nACDEF\n");
    let build = ["corpus", "build", "in", "-o", "in/all.jsonl"];
    sandbox.run(&build).succeeds();
    sandbox.write("in/all.jsonl", r#"{"id":"mine","seq":"MK"}"#);
    sandbox.run(&build).fails_with("in/all.jsonl is an input");
    assert!(sandbox.read("in/all.jsonl").starts_with(br#"{"id":"mine""#));
}

#[test]
fn a_log_behind_dev_stdout_is_appended_to() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "earlier\n");
    shell(&sandbox, r#""$0" corpus build "$1" -o /dev/stdout >>log"#);
    assert!(sandbox.read("log").starts_with(b"earlier\n{"));
}

#[test]
fn a_model_can_go_into_a_pipe() {
    let sandbox = Sandbox::new();
    let script =
        r#"mkfifo pipe; cat pipe >model & "$0" train "$1" -t 1 -o pipe --run-dir run; wait"#;
    shell(&sandbox, script);
    sandbox.run(&["inspect", "model"]).succeeds();
}

#[test]
fn a_model_replaces_neither_its_recipe_nor_its_plan() {
    let (sandbox, corpus) = (Sandbox::new(), repository("examples/test.jsonl.gz"));
    sandbox.write("recipe", "members = 1\n");
    let train = ["train", &corpus, "--recipe", "recipe", "-o", "recipe"];
    sandbox.run(&train).fails_with("recipe is an input");
    sandbox
        .run(&["plan", &corpus, "--run-dir", "run"])
        .succeeds();
    sandbox
        .run(&["assemble", "run", "-o", "run/plan"])
        .fails_with("plan is an input");
    assert_eq!(fs::read(sandbox.path("recipe")).unwrap(), b"members = 1\n");
}
