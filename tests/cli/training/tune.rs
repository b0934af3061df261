//! `tune`.

use super::*;

fn tune(sandbox: &Sandbox, flags: &str) -> Outcome {
    let args = ["tune", &CORPUS, "-o", "best.toml"]
        .into_iter()
        .chain(flags.split(' '));
    sandbox.run(&args.collect::<Vec<_>>())
}

#[test]
fn the_best_recipe_scores_what_the_table_says() {
    let (sandbox, valid) = (Sandbox::new(), repository("examples/test.jsonl.gz"));
    fs::copy(&valid, sandbox.path("valid.gz")).unwrap();
    let table = tune(
        &sandbox,
        "--valid valid.gz -C 0.01,1 --gamma 0.1 -r 20,60 -t 1,2 --workers 2 --json",
    )
    .json();
    let candidates = table["candidates"].as_array().unwrap();
    assert_eq!(candidates.len(), 8);
    assert!(candidates.is_sorted_by(|a, b| a["q3"].as_f64() >= b["q3"].as_f64()));
    assert_eq!(candidates[0]["c"], 1.0);

    let args = [
        "train",
        &CORPUS,
        "--recipe",
        "best.toml",
        "-o",
        "model",
        "--run-dir",
        "best.toml.run",
    ];
    sandbox.run(&args).succeeds().logs("reusing all");
    let scores = sandbox
        .run(&["evaluate", "-m", "model", &valid, "--json"])
        .json();
    for score in ["q3", "mean_q3", "sov99"] {
        assert_eq!(scores[score], candidates[0][score]);
    }
}

#[test]
fn a_wider_grid_computes_only_its_new_candidates() {
    let sandbox = Sandbox::new();
    tune(&sandbox, "-t 1 -r 24 -C 1").succeeds();
    let wider = tune(&sandbox, "-t 1 -r 24 -C 1,2,2");
    wider.succeeds().logs("7 tasks (reusing 7 finished)");
    assert_eq!(wider.stdout.lines().count(), 3);
}

#[test]
fn a_training_chain_is_never_scored_and_a_bad_grid_fails_at_once() {
    let sandbox = Sandbox::new();
    write_corpus(&sandbox, "seen.jsonl", chains().into_iter().take(3));
    tune(&sandbox, "--valid seen.jsonl")
        .fails_with("no labelled chain is held out")
        .logs("leaving out 3");
    tune(&sandbox, "-r 160,999").fails_with("`features` must be");
    tune(&sandbox, "--held-out 1").fails_with("between 0 and 1");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}
