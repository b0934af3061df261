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

/// The example's short chains, each with nine point mutants.
fn mutants() -> Vec<protein::Chain> {
    let mutant = |chain: &protein::Chain, n: usize| {
        let mut seq = chain.seq().as_bytes().to_vec();
        seq[n] = if seq[n] == b'W' { b'C' } else { b'W' };
        let mutant = protein::Chain::new(format!("{}_{n}", chain.id()), seq).unwrap();
        let mutant = mutant
            .with_labels(chain.labels().unwrap().as_str())
            .unwrap();
        mutant.with_pssm(chain.pssm().unwrap().to_owned()).unwrap()
    };
    let short = chains()
        .into_iter()
        .filter(|chain| (50..100).contains(&chain.len()));
    short
        .flat_map(|chain| (0..10).map(move |n| mutant(&chain, n)))
        .collect()
}

#[test]
fn learning_mutants_by_heart_is_not_rewarded() {
    let (sandbox, mut all) = (Sandbox::new(), mutants());
    write_corpus(&sandbox, "all.jsonl", all.clone());
    let mut valid = all.split_off(all.len() - 30);
    valid.extend(all.extract_if(.., |chain| chain.id().ends_with("_0")));
    write_corpus(&sandbox, "train.jsonl", all);
    write_corpus(&sandbox, "valid.jsonl", valid);
    for corpora in [
        "train.jsonl --valid valid.jsonl",
        "all.jsonl --held-out 0.3",
    ] {
        let command = format!("tune {corpora} --bins none -t 1 --gamma 0.03,2 -o best.toml --json");
        let table = sandbox.run(&Vec::from_iter(command.split(' '))).json();
        assert_eq!(table["held_out_chains"].as_u64().unwrap() % 10, 0);
        let best = &table["candidates"][0];
        assert!(
            best["gamma"] == 0.03 && best["q3"].as_f64().unwrap() < 80.0,
            "{table}"
        );
    }
}

#[test]
fn the_best_recipe_gets_a_slope_that_suits_it() {
    let sandbox = Sandbox::new();
    write_corpus(&sandbox, "train.jsonl", chains().into_iter().take(40));
    write_corpus(&sandbox, "valid.jsonl", chains().into_iter().skip(40));
    let run = |command: String| sandbox.run(&Vec::from_iter(command.split(' ')));
    let flags = "train.jsonl --bins none -t 1 -r 60 -C 100 --run-dir run";
    run(format!("tune {flags} --valid valid.jsonl -o best.toml")).succeeds();
    let [kept, fitted] = ["paper", "best.toml"].map(|recipe| {
        run(format!("train {flags} --recipe {recipe} -o model")).succeeds();
        let scores = run("evaluate -m model valid.jsonl --json".into()).json();
        scores["calibration"]["ece"].as_f64().unwrap()
    });
    assert!(fitted < kept / 2.0, "{fitted} against {kept}");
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
