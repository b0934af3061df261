//! `train` on one machine.

use super::*;

/// BLAKE3 of the example's model. It moves with the solver, the example, the recipe or the format,
/// and with nothing else.
pub const EXAMPLE_MODEL: &str = "30e18e2b52650e46eb313f68d41686d72dac83f60500219b78242f9ebe854e47";

#[test]
fn the_examples_model_has_the_same_bytes_on_any_workers_and_threads() {
    for (workers, threads) in [("1", "1"), ("1", "2"), ("3", "1"), ("3", "2")] {
        let sandbox = Sandbox::new();
        sandbox
            .run(&[
                "train",
                &CORPUS,
                "-o",
                "model",
                "--workers",
                workers,
                "--threads",
                threads,
            ])
            .succeeds();
        assert_eq!(
            Digest::of(&sandbox.read("model")).to_string(),
            EXAMPLE_MODEL
        );
    }
}

#[test]
fn every_instruction_set_gives_the_same_bytes() {
    for isa in svm::Isa::available() {
        let sandbox = Sandbox::new();
        let process = Process::start(
            sandbox
                .command(&train(&[]))
                .env("PSRSM_ISA", isa.to_string()),
        );
        assert_undisturbed(&sandbox, &process.wait());
    }
}

#[test]
fn a_lone_task_gets_every_thread_and_the_same_bytes() {
    let models = ["1", "3"].map(|threads| {
        let sandbox = Sandbox::new();
        let flags = [
            "--bins",
            "none",
            "--members",
            "1",
            "--workers",
            "1",
            "--threads",
            threads,
            "-v",
        ];
        let outcome = sandbox.run(&[&["train", &CORPUS, "-o", "model"], &flags[..]].concat());
        outcome.succeeds().logs(&format!("threads={threads}"));
        Digest::of(&sandbox.read("model"))
    });
    assert_eq!(models[0], models[1]);
}

#[test]
fn flags_override_the_recipe_and_the_model_records_them() {
    let sandbox = Sandbox::new();
    sandbox.write("recipe.toml", "members = 5\n[svm]\nc = 3.0\ngamma = 0.5\n");
    let flags = "--recipe recipe.toml -t 1 -r 30 --window 5 --gamma 0.2 --bins 150 --partition random --seed 9";
    let args: Vec<_> = ["train", &CORPUS, "-o", "model"]
        .into_iter()
        .chain(flags.split(' '))
        .collect();
    sandbox.run(&args).succeeds();
    let model = ensemble::Model::open(&sandbox.path("model")).unwrap();
    let ensemble::Outline { recipe, seed, .. } = model.outline();
    assert_eq!(
        (recipe.members, recipe.features, recipe.window, *seed),
        (1, 30, 5, 9)
    );
    assert_eq!((recipe.svm.c, recipe.svm.gamma), (3.0, 0.2));
    assert_eq!(
        (&recipe.bins[..], recipe.partition),
        (&[150][..], ensemble::Partition::Random)
    );
}

#[test]
fn retraining_reuses_unchanged_bins_and_mixes_in_nothing_else() {
    let sandbox = Sandbox::new();
    let mut fewer = chains();
    fewer.remove(fewer.iter().position(|chain| chain.len() <= 100).unwrap());
    write_corpus(&sandbox, "fewer.jsonl", fewer);
    sandbox
        .run(&[&["train", "fewer.jsonl", "-o", "model"], &SMALL[..]].concat())
        .succeeds();
    for other in [["--seed", "1"], ["-C", "2"]] {
        sandbox.run(&train(&other)).succeeds();
        assert_eq!(tasks_computed(&sandbox), TASKS);
    }
    assert_undisturbed(
        &sandbox,
        sandbox.run(&train(&[])).logs("reusing 10 finished"),
    );
    assert_eq!(tasks_computed(&sandbox), 2);
}

#[test]
fn a_small_corpus_from_stdin_joins_bins_and_says_so() {
    let sandbox = Sandbox::new();
    write_corpus(
        &sandbox,
        "short.jsonl",
        chains().into_iter().filter(|chain| chain.len() <= 100),
    );
    let outcome =
        sandbox.run_with_stdin(&["train", "-", "-o", "model"], sandbox.read("short.jsonl"));
    outcome.succeeds().logs("so it joins bin");
}

#[test]
fn a_dry_run_estimates_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let estimate = sandbox
        .run(&train(&[
            "--dry-run",
            "--json",
            "--workers",
            "2",
            "--threads",
            "1",
        ]))
        .json();
    let number = |key| estimate[key].as_f64().unwrap();
    assert_eq!(estimate["tasks"], TASKS);
    assert!(number("seconds") > 0.0 && number("seconds") <= number("core_seconds"));
    assert_eq!(number("worker_bytes"), 2.0 * number("task_bytes"));
    assert!(
        sandbox
            .run(&train(&["--dry-run"]))
            .succeeds()
            .stdout
            .contains("MB for the workers")
    );
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}

#[test]
fn bad_input_is_named_and_leaves_everything_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("model", "PSRSMSS\nthe old model");
    write_corpus(&sandbox, "good.jsonl", chains().into_iter().take(2));
    let unlabelled = [
        sandbox.read("good.jsonl"),
        br#"{"id": "bare", "seq": "ACD"}"#.into(),
    ];
    sandbox.write("unlabelled.jsonl", unlabelled.concat());
    sandbox.write("recipe.toml", "\nwindow = 12");
    for (args, message) in [
        ("unlabelled.jsonl -o model", "unlabelled.jsonl, line 3"),
        ("absent.jsonl -o model", "absent.jsonl"),
        (
            "good.jsonl -o model --recipe recipe.toml",
            "recipe.toml, line 2",
        ),
        ("good.jsonl -o model --members 0", "`members` must be"),
        ("good.jsonl -o model --threads 0", "--threads"),
        ("good.jsonl -o model --memory 1M", "the largest task needs"),
        ("good.jsonl -o good.jsonl", "would be overwritten"),
        ("good.jsonl -o .", "is a folder"),
        ("good.jsonl -o absent/model --run-dir run", "absent/model"),
    ] {
        let args: Vec<_> = ["train"].into_iter().chain(args.split(' ')).collect();
        sandbox.run(&args).fails_with(message);
        assert_eq!(sandbox.read("model"), b"PSRSMSS\nthe old model");
        assert_eq!(
            fs::read_dir(sandbox.path("")).unwrap().count(),
            4,
            "{args:?} left files"
        );
    }
}

#[test]
fn a_member_that_cannot_converge_fails_the_run() {
    let sandbox = Sandbox::new();
    write_corpus(&sandbox, "few.jsonl", chains().into_iter().take(3));
    let flags = "train few.jsonl -o model --bins none -t 1 -r 20 -C 1e9 --gamma 1e-5";
    let outcome = sandbox.run(&Vec::from_iter(flags.split(' ')));
    outcome
        .fails_with("member 0 of bin 1+ failed")
        .logs("did not converge");
    assert!(!sandbox.path("model").exists());
    assert_eq!(status(&sandbox)["state"], "failed");
}
