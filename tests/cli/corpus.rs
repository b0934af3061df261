//! The `corpus` commands, predict's inputs and evaluate's overlap, as far as they need no outside tool.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Outcome, Process, Sandbox, repository};

pub const UBIQUITIN: &str =
    "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG";

pub fn records(outcome: &Outcome) -> Vec<Value> {
    outcome
        .succeeds()
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Runs with a PATH that holds only these shell scripts.
pub fn run_with_tools(sandbox: &Sandbox, tools: &[(&str, &str)], args: &[&str]) -> Outcome {
    for (name, script) in tools {
        let name = format!(".tools/{name}");
        sandbox.write(&name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    Process::start(sandbox.command(args).env("PATH", sandbox.path(".tools"))).wait()
}

fn pssm() -> Vec<u8> {
    fs::read(repository("examples/1UBI_A.pssm")).unwrap()
}

/// A folder as users bring it.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/1UBI_A.pssm", pssm());
    sandbox.write("in/1UBI_A.fasta", format!(">1UBI:A\n{UBIQUITIN}\n"));
    sandbox.write(
        "in/labels/1UBI_A.dssp",
        format!(">1UBI:A\n{}\n", "CHE-".repeat(19)),
    );
    sandbox.write("in/notes.md", "Made last Tuesday.\n");
    sandbox
}

pub fn train_small(sandbox: &Sandbox, corpus: &str) {
    sandbox
        .run(&[
            "train",
            corpus,
            "-o",
            "model",
            "--bins",
            "none",
            "--members",
            "1",
        ])
        .succeeds();
}

#[test]
fn a_folder_builds_and_each_skip_has_a_reason() {
    let sandbox = sandbox();
    sandbox.write("in/other.pssm", pssm());
    sandbox.write("in/other.ss", ">other\nCHC\n");
    let outcome = sandbox.run(&["corpus", "build", "in", "-o", "in/c.jsonl.gz"]);
    outcome
        .succeeds()
        .logs("skipped in/other.ss, chain other: 3 labels for the 76 residues in in/other.pssm");
    outcome
        .logs("skipped in/notes.md")
        .logs("skipped 1 chain(s) and 1 file(s)");
    let stats = sandbox
        .run(&["corpus", "stats", "in/c.jsonl.gz", "--json"])
        .json();
    assert_eq!(
        [&stats["chains"], &stats["complete"], &stats["states"]],
        [&json!(1), &json!(1), &json!([19, 19, 19])]
    );
}

#[test]
fn a_look_alike_fails_the_build_and_spares_the_old_corpus() {
    let sandbox = sandbox();
    sandbox.write("in/x.pssm", "0.5 ".repeat(20));
    let old = br#"{"id":"old","seq":"M"}"#;
    sandbox.write("c.jsonl", old);
    sandbox
        .run(&["corpus", "build", "in", "-o", "c.jsonl"])
        .fails_with("in/x.pssm: this is a JPred profile");
    assert_eq!(sandbox.read("c.jsonl"), old);
    assert_eq!(
        records(&sandbox.run(&["corpus", "build", "in", "--skip-bad-files", "-o", "-"])).len(),
        1
    );
}

#[test]
fn a_missing_dying_or_mute_tool_is_an_error() {
    let sandbox = Sandbox::new();
    let atom = |name| format!("ATOM      1  {name:3} ALA A   1       1.000   2.000   3.000\n");
    sandbox.write("a.pdb", ["N", "CA", "C", "O"].map(atom).concat());
    sandbox.write("a.a3m", format!(">a\n{UBIQUITIN}\n"));
    for (tool, input, package) in [
        ("mkdssp", "a.pdb", "dssp"),
        ("psiblast", "a.a3m", "ncbi-blast+"),
    ] {
        let args = [
            "corpus",
            "build",
            input,
            "--skip-bad-files",
            "-o",
            "c.jsonl",
        ];
        run_with_tools(&sandbox, &[], &args).fails_with(&format!("apt install {package}"));
        let dying = "case $1 in *-version) echo 4;; *) echo out of memory >&2; kill -9 $$;; esac";
        run_with_tools(&sandbox, &[(tool, dying)], &args)
            .fails_with(&format!("{tool} failed"))
            .logs("out of memory");
        run_with_tools(&sandbox, &[(tool, "")], &args)
            .fails_with(&format!("{tool} ended normally but returned no"));
    }
    assert!(!sandbox.path("c.jsonl").exists());

    let split = ["corpus", "split", "c.jsonl", "--train", "a", "--test", "b"];
    run_with_tools(&sandbox, &[], &split).fails_with("apt install mmseqs2");
}

#[test]
fn filter_drops_by_length_completeness_and_repetition() {
    let chain = |id, seq: &str, ss: Option<&str>| {
        json!({"id": id, "seq": seq, "ss": ss, "pssm": vec![[0; 20]; seq.len()]}).to_string() + "\n"
    };
    let corpus = [
        chain("short", "M", Some("C")),
        chain("fewer labels", "MK", Some("C?")),
        chain("kept", "MK", Some("CC")),
        chain("unlabelled", "WY", None),
    ];
    let args = [
        "corpus",
        "filter",
        "-",
        "--min-length",
        "2",
        "--complete",
        "--unique",
        "-o",
        "-",
    ];
    let kept = records(&Sandbox::new().run_with_stdin(&args, corpus.concat()));
    assert_eq!(
        kept.iter().map(|record| &record["id"]).collect::<Vec<_>>(),
        ["kept"]
    );
}

#[test]
fn predict_takes_a_folder_and_writes_a_safely_named_file_for_each_chain() {
    let sandbox = sandbox();
    train_small(&sandbox, &repository("examples/test.jsonl.gz"));
    sandbox.write(
        "in/copies.fa",
        format!(">../up\n{UBIQUITIN}\n>1ubi_a\n{UBIQUITIN}\n"),
    );
    for _ in 0..2 {
        sandbox
            .run(&[
                "predict",
                "-m",
                "model",
                "in",
                "--format",
                "ss2",
                "--out-dir",
                "in/out",
            ])
            .succeeds();
    }
    let files = fs::read_dir(sandbox.path("in/out")).unwrap();
    let mut names: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["1UBI_A.ss2", "1ubi_a#2.ss2", "_._up.ss2"]);
    let alone = sandbox.run(&[
        "predict",
        "-m",
        "model",
        "in/1UBI_A.pssm",
        "--format",
        "ss2",
    ]);
    assert_eq!(
        sandbox.read("in/out/1UBI_A.ss2"),
        alone.succeeds().stdout.as_bytes()
    );

    sandbox
        .run(&[
            "predict",
            "-m",
            "model",
            "in",
            "--format",
            "fasta",
            "--out-dir",
            "in",
        ])
        .fails_with("holds inputs");
    sandbox
        .run(&["predict", "-m", "model", "in/copies.fa"])
        .fails_with("--blast-db");
}

#[test]
fn evaluate_reports_scores_without_copies_of_training_chains() {
    let sandbox = Sandbox::new();
    let (seen, unseen) = (repository("examples/test.jsonl.gz"), "unseen.jsonl");
    train_small(&sandbox, &seen);
    sandbox
        .run(&[
            "corpus",
            "filter",
            &repository("examples/train.jsonl.gz"),
            "--max-length",
            "70",
            "-o",
            unseen,
        ])
        .succeeds();
    let mut copies = records(&sandbox.run(&["corpus", "filter", &seen, "-o", "-"]));
    copies[1]["seq"] = format!("WWW{}", &copies[1]["seq"].as_str().unwrap()[3..]).into();
    sandbox.write("copies.jsonl", format!("{}\n{}\n", copies[0], copies[1]));

    let outcome = run_with_tools(
        &sandbox,
        &[],
        &["evaluate", "-m", "model", "copies.jsonl", unseen, "--json"],
    );
    let overlap = &outcome.logs("overlap with training").json()["overlap"];
    let clean = sandbox
        .run(&["evaluate", "-m", "model", unseen, "--json"])
        .json();
    assert_eq!(overlap["near_identical"]["chains"], 2);
    assert_eq!(overlap["near_identical"]["without"]["q3"], clean["q3"]);
    assert_eq!(
        [0, 1].map(|index| &overlap["relatives"][index]["kinship"]),
        ["identical", "nearly_identical"]
    );
    assert_eq!(
        (&overlap["homologous"], &clean["overlap"]["relatives"]),
        (&Value::Null, &json!([]))
    );
}
