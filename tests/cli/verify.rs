//! `psrsm verify`, and what it shares with `corpus stats` and `inspect --recipe`.

use crate::harness::{Sandbox, repository};
use crate::models::{corpus, examples, words};
use crate::sequence_only::{self, checkpoint, run_with};

fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("train.jsonl", corpus(&examples("train")[..20]));
    sandbox
        .run(&words(
            "train train.jsonl -o model -t 2 -r 30 --bins 150 --seed 7",
        ))
        .succeeds();
    sandbox
}

/// A copy with a sound checksum, in which `change` has had the file's content.
fn forge(sandbox: &Sandbox, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = sandbox.read("model");
    bytes.truncate(bytes.len() - 32);
    change(&mut bytes);
    bytes.extend(base::Digest::of(&bytes).0);
    sandbox.write("forged", bytes);
}

#[test]
fn a_model_and_its_shared_copy_are_trained_again_and_nothing_is_left() {
    let sandbox = trained();
    sandbox.run(&words("share model -o shared")).succeeds();
    for model in ["model", "shared"] {
        let outcome = sandbox.run(&["verify", model, "train.jsonl", "--workers", "2"]);
        assert!(
            outcome
                .succeeds()
                .logs("estimate for 4 tasks:")
                .stdout
                .starts_with("verified")
        );
        assert!(!sandbox.path(format!("{model}.verify.run")).exists());
    }
    sandbox
        .run(&words("verify model train.jsonl --run-dir model.run"))
        .fails_with("would prove nothing");
    // As a tuning or an interrupted training leaves it.
    std::fs::rename(
        sandbox.path("model.run/model.keys"),
        sandbox.path("model.run/latest.keys"),
    )
    .unwrap();
    (sandbox.run(&words("verify model train.jsonl --run-dir model.run")))
        .fails_with("would prove nothing");
    sandbox
        .run(&words("verify shared train.jsonl --quick"))
        .fails_with("only be verified whole");
}

#[test]
fn a_wrong_corpus_is_told_before_any_training() {
    let (sandbox, mut chains) = (trained(), examples("train"));
    let mut verify = |count: usize, relabel: bool, cause: &str| {
        if relabel {
            chains[0] = chains[0]
                .clone()
                .with_labels("C".repeat(chains[0].len()))
                .unwrap();
        }
        sandbox.write("other.jsonl", corpus(&chains[..count]));
        let outcome = sandbox.run(&words("verify model other.jsonl"));
        assert!(
            !outcome
                .fails_with("the corpus differs")
                .logs(cause)
                .stderr
                .contains("estimate")
        );
    };
    verify(19, false, "it lacks the model's chain");
    verify(21, false, "the model lacks its chain");
    verify(20, true, "look at their labels");
}

#[test]
fn a_changed_member_or_solver_is_named() {
    let sandbox = trained();
    let last = psrsm::Predictor::open(sandbox.path("model"))
        .unwrap()
        .model
        .trained_member(3)
        .unwrap()
        .unwrap();
    forge(&sandbox, |bytes| {
        let at = bytes
            .windows(last.bytes.len())
            .position(|own| own == last.bytes)
            .unwrap();
        bytes[at + last.bytes.len() - 4] ^= 1;
    });
    let differs = format!("{} differs", last.name);
    sandbox
        .run(&words("verify forged train.jsonl"))
        .fails_with(&differs);
    sandbox
        .run(&words("verify forged train.jsonl --member 3"))
        .fails_with(&differs);
    let quick = sandbox.run(&words("verify model train.jsonl --quick"));
    assert!(
        quick
            .succeeds()
            .stdout
            .contains("the rest was not trained again")
    );

    forge(&sandbox, |bytes| {
        let length = u64::from_le_bytes(bytes.split_off(bytes.len() - 8).try_into().unwrap());
        let key = br#","versions":{"encoder":1,"second_stage":1,"solver":0}}"#;
        bytes.pop();
        bytes.extend(
            key.iter()
                .chain(&(length + key.len() as u64 - 1).to_le_bytes()),
        );
    });
    sandbox
        .run(&words("verify forged train.jsonl"))
        .fails_with("the solver's version differs");
}

#[test]
fn other_weights_are_named() {
    let sandbox = sequence_only::trained();
    run_with(&sandbox, "verify model train.jsonl", &[]).succeeds();
    checkpoint::write(&sandbox, "weights/tiny", 2);
    run_with(&sandbox, "verify model train.jsonl --quick", &[]).fails_with("the weights differ");
}

#[test]
fn stats_gives_the_hash_and_inspect_all_else_that_decides_a_model() {
    let sandbox = trained();
    let recorded = sandbox.run(&words("inspect model --json")).json()["corpus"]["hash"].clone();
    assert_eq!(
        sandbox
            .run(&words("corpus stats train.jsonl train.jsonl --json"))
            .json()["hash"],
        recorded
    );
    sandbox.write(
        "recipe.toml",
        &sandbox
            .run(&words("inspect model --recipe"))
            .succeeds()
            .stdout,
    );
    sandbox
        .run(&words("train train.jsonl --recipe recipe.toml -o again"))
        .succeeds();
    assert!(sandbox.read("again") == sandbox.read("model"));

    let (sandbox, fasta) = (sequence_only::trained(), repository("examples/test.fasta"));
    let recorded = sandbox.run(&words("inspect model --json")).json()["corpus"]["hash"].clone();
    assert_eq!(
        sandbox
            .run(&words(
                "corpus stats train.jsonl --recipe recipe.toml --json"
            ))
            .json()["hash"],
        recorded
    );
    sandbox
        .run(&["corpus", "build", &fasta, "-o", "bare.jsonl"])
        .succeeds();
    assert!(sandbox.run(&words("corpus stats bare.jsonl --json")).json()["hash"].is_null());
}
