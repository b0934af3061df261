//! Recipes whose channels come from a language model, here a tiny one in a folder.

pub mod checkpoint;

use std::sync::LazyLock;

use protein::Chain;

use crate::harness::{Outcome, Process, Sandbox, repository};
use crate::models::{corpus, examples, words};

pub const RECIPE: &str = "window = 5
features = 30
members = 2
bins = []
[channels]
source = 'esm'
model = 'tests/tiny'
layers = [1, 2]
count = 8
hidden = 32
dropout = 0.1
epochs = 12
[svm]
c = 1.0
gamma = 0.2
[probabilities]
slope = 2.0
";
const TRAIN: &str = "train train.jsonl --recipe recipe.toml -o model";

/// The weights, the recipe, and the example corpora without their PSSMs.
fn untrained() -> Sandbox {
    let sandbox = Sandbox::new();
    checkpoint::write(&sandbox, "weights/tiny", 1);
    sandbox.write("recipe.toml", RECIPE);
    for name in ["train", "test"] {
        let bare = |chain: &Chain| {
            let bare = Chain::new(chain.id(), chain.seq()).unwrap();
            bare.with_labels(chain.labels().unwrap().as_str()).unwrap()
        };
        let chains = Vec::from_iter(examples(name).iter().take(40).map(bare));
        sandbox.write(&format!("{name}.jsonl"), corpus(&chains));
    }
    sandbox
}

static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let sandbox = untrained();
    run(&sandbox, &format!("{TRAIN} --threads 1 --workers 1")).succeeds();
    sandbox.read("model")
});

/// The same, with `model`.
pub fn trained() -> Sandbox {
    let sandbox = untrained();
    sandbox.write("model", &*MODEL);
    sandbox
}

fn run(sandbox: &Sandbox, command: &str) -> Outcome {
    run_with(sandbox, command, &[])
}

pub fn run_with(sandbox: &Sandbox, command: &str, environment: &[(&str, &str)]) -> Outcome {
    let mut command = sandbox.command(&words(command));
    command.env("PSRSM_WEIGHTS", "weights");
    Process::start(command.envs(environment.iter().copied())).wait()
}

#[test]
fn the_bytes_are_pinned_on_any_workers_and_instruction_set() {
    let checksum = run(&trained(), "inspect model --json").json()["checksum"].clone();
    assert_eq!(
        checksum, "d532fd720c34ae1bffaafb40d65a73ebe806c453b23dd603eb5a0d8634fee5a0",
        "if the change is meant, raise esm::VERSION where embeddings moved"
    );
    for isa in svm::Isa::available() {
        let (sandbox, isa) = (untrained(), isa.to_string());
        let command = format!("{TRAIN} --workers 2 --threads 2");
        run_with(&sandbox, &command, &[("PSRSM_ISA", &isa)]).succeeds();
        assert!(sandbox.read("model") == *MODEL, "{isa}");
    }
}

#[test]
fn a_job_array_gives_the_same_model() {
    let sandbox = untrained();
    let plan = run(
        &sandbox,
        "plan train.jsonl --recipe recipe.toml --run-dir run --json",
    )
    .json();
    run(&sandbox, "assemble run -o model").fails_with("missing: 0");
    for task in 0..plan["tasks"].as_u64().unwrap() {
        run(&sandbox, &format!("task run {task}")).succeeds();
    }
    assert_eq!(run(&sandbox, "status run --json").json()["progress"], 1.0);
    run(&sandbox, "assemble run -o model").succeeds();
    assert!(sandbox.read("model") == *MODEL);
}

#[test]
fn planning_again_makes_an_array_of_each_phase() {
    let (sandbox, mut phases) = (untrained(), Vec::new());
    let flags = "train.jsonl --recipe recipe.toml --second-stage";
    loop {
        let plan = run(&sandbox, &format!("plan {flags} --run-dir run --json")).json();
        if plan["missing"] == "" {
            break;
        }
        for task in 0..plan["tasks"].as_u64().unwrap() {
            run(&sandbox, &format!("task run {task}")).succeeds();
        }
        phases.push(plan["phase"].clone());
    }
    assert_eq!(
        phases,
        [
            "embedding",
            "projecting",
            "making channels",
            "training",
            "second stage"
        ]
    );
    run(&sandbox, "assemble run -o array").succeeds();
    run(&sandbox, &format!("train {flags} -o model")).succeeds();
    assert!(sandbox.read("array") == sandbox.read("model"));
}

fn timings(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    let timings: serde_json::Value =
        serde_json::from_slice(&sandbox.read("run/timings.json")).unwrap();
    timings["tasks"].as_array().unwrap().clone()
}

#[test]
fn only_new_sequences_are_embedded_and_tune_scores_as_evaluate_does() {
    let sandbox = untrained();
    let flags = "--recipe recipe.toml --run-dir run --second-stage --bins 150";
    run(&sandbox, &format!("train train.jsonl -o model {flags}")).succeeds();
    let command = format!("tune train.jsonl --valid test.jsonl -C 1 -o best.toml --json {flags}");
    let tuned = run(&sandbox, &command).json();
    let names = Vec::from_iter(
        timings(&sandbox)
            .iter()
            .map(|task| task["name"].to_string()),
    );
    let expected = [
        "the embedding of 6 chains",
        "the channels of 6 chains",
        "the score",
    ];
    assert!(
        names.len() == 3 && names.iter().zip(expected).all(|(n, e)| n.contains(e)),
        "{names:?}"
    );
    let scores = run(&sandbox, "evaluate -m model test.jsonl --json").json();
    assert_eq!(tuned["candidates"][0]["q3"], scores["q3"]);
}

#[test]
fn a_dry_run_tells_what_the_real_run_does() {
    let sandbox = untrained();
    let train = format!("{TRAIN} --run-dir run --second-stage");
    // A batch of embeddings, the projection, the channels, two members and the second stage.
    // Finished channels need no embeddings.
    for (flags, tasks, reused) in [("", 6, 0), ("", 5, 5), (" -C 2", 5, 2), (" --seed 1", 6, 1)] {
        let estimate = run(&sandbox, &format!("{train}{flags} --dry-run --json")).json();
        assert_eq!([&estimate["tasks"], &estimate["reused"]], [tasks, reused]);
        let real = run(&sandbox, &format!("{train}{flags}"));
        assert_eq!(timings(&sandbox).len(), tasks - reused);
        if reused < tasks {
            let [task, workers] = ["task_bytes", "worker_bytes"]
                .map(|key| estimate[key].as_u64().unwrap().div_ceil(1_000_000));
            real.logs(&format!(
                "{task} MB for the largest task, {workers} MB for the workers"
            ));
        }
    }
}

#[test]
fn the_model_learns_from_sequences_alone() {
    let (sandbox, unseen) = (trained(), examples("train").split_off(40));
    sandbox.write("unseen.jsonl", corpus(&unseen));
    let scores = run(&sandbox, "evaluate -m model unseen.jsonl --json").json();
    let q3 = scores["overlap"]["near_identical"]["without"]["q3"]
        .as_f64()
        .unwrap();
    let count = |state: usize| {
        unseen
            .iter()
            .map(|c| c.labels().unwrap().counts()[state])
            .sum::<usize>()
    };
    let counts = [0, 1, 2].map(|state| count(state) as f64);
    let commonest = 100.0 * counts.into_iter().fold(0.0, f64::max) / counts.iter().sum::<f64>();
    assert!(q3 > commonest + 3.0, "{q3} against {commonest}");
}

#[test]
fn any_letters_in_either_case_and_any_length_are_predicted() {
    let (sandbox, source) = (trained(), examples("test").remove(0));
    let odd = format!("XUBZOJ{}", source.seq());
    let long: String = source.seq().chars().cycle().take(2500).collect();
    let sequences = [odd.clone(), odd.to_lowercase(), "M".into(), long];
    let records = sequences
        .iter()
        .enumerate()
        .map(|(id, seq)| format!(">{id}\n{seq}\n"));
    sandbox.write("query.fasta", records.collect::<String>());

    let outcome = run(&sandbox, "predict -m model query.fasta --format tsv");
    let rows = outcome
        .succeeds()
        .stdout
        .lines()
        .filter_map(|row| row.split_once('\t'));
    let of = |id: usize| {
        Vec::from_iter(
            rows.clone()
                .filter(|row| row.0 == id.to_string())
                .map(|row| row.1),
        )
    };
    assert!((0..4).all(|id| of(id).len() == sequences[id].len()));
    assert_eq!(of(0), of(1));
}

#[test]
fn other_weights_are_refused_and_inspect_needs_none() {
    let sandbox = trained();
    let (predict, tensors) = (
        "predict -m model test.jsonl",
        "weights/tiny/model.safetensors",
    );
    let whole = sandbox.read(tensors);
    run_with(&sandbox, predict, &[("PSRSM_WEIGHTS", "weights/tiny")]).succeeds();
    checkpoint::write(&sandbox, "weights/tiny", 2);
    run(&sandbox, predict).fails_with("not the weights of tests/tiny that training used");

    sandbox.write(tensors, &whole[..whole.len() - 1]);
    run(&sandbox, TRAIN).fails_with("model.safetensors: damaged or cut short");
    sandbox.write("recipe.toml", RECIPE.replace("[1, 2]", "[3]"));
    run(&sandbox, TRAIN).fails_with("has layers 1 to 2");
    sandbox.write("weights/tiny/config.json", "{}");
    run(&sandbox, TRAIN).fails_with("config.json: not an ESM-2 model");

    let offline = [
        ("PSRSM_WEIGHTS", ""),
        ("HF_HUB_OFFLINE", "1"),
        ("HF_HUB_CACHE", "hub"),
    ];
    run_with(&sandbox, predict, &offline).fails_with("set PSRSM_WEIGHTS");
    let about = run_with(&sandbox, "inspect model --json", &offline).json();
    assert_eq!(about["weights"], base::Digest::of(&whole).to_string());

    let snapshot = "hub/models--tests--tiny/snapshots/abc";
    checkpoint::write(&sandbox, snapshot, 1);
    sandbox.write("hub/models--tests--tiny/refs/main", "abc");
    run_with(&sandbox, predict, &offline).succeeds();
}

#[test]
fn the_papers_recipe_points_a_corpus_without_profiles_here() {
    let sandbox = untrained();
    (run(&sandbox, "train train.jsonl -o model").fails_with("line 1")).logs("--recipe esm");
}

#[test]
fn the_example_fasta_gets_the_predictions_of_the_example_corpus() {
    let (sandbox, fasta) = (trained(), repository("examples/test.fasta"));
    std::fs::copy(fasta, sandbox.path("test.fasta")).unwrap();
    let predict = |input| {
        run(&sandbox, &format!("predict -m model {input}"))
            .succeeds()
            .stdout
            .clone()
    };
    assert_eq!(predict("test.fasta"), predict("test.jsonl"));
}
