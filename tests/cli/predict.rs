//! `psrsm predict`.

mod library;

use std::process::Stdio;

use serde_json::Value;

use crate::harness::Sandbox;
use crate::models::{self, chain, corpus, examples, sandbox, words};

fn predict(sandbox: &Sandbox, arguments: &str) -> String {
    let command = format!("predict -m model {arguments}");
    sandbox.run(&words(&command)).succeeds().stdout.clone()
}

fn chains(json: &str) -> Vec<Value> {
    let document: Value = serde_json::from_str(json).unwrap();
    document["chains"].as_array().unwrap().clone()
}

#[test]
fn every_text_format_holds_the_same_states() {
    let sandbox = sandbox();
    let text = |format| predict(&sandbox, &format!("test.gz query.pssm -f {format}"));
    let chains = chains(&text("json"));
    assert_eq!(chains.len(), examples("test").len() + 1);
    assert_eq!(chains.last().unwrap()["id"], "query");
    let states: String = chains.iter().map(|c| c["ss"].as_str().unwrap()).collect();

    let column = |text: &str, index| -> String {
        let rows = text.lines().filter(|line| !line.starts_with(['#', '>']));
        let cells = rows.filter_map(|line| line.split_whitespace().nth(index));
        cells.collect()
    };
    assert!(text("tsv").starts_with("id\tpos\taa\tss\t"));
    assert_eq!(column(&text("tsv"), 3), format!("ss{states}"));
    assert_eq!(column(&text("ss2"), 2), states);
    assert_eq!(column(&text("fasta"), 0), states);
    let horiz = predict(&sandbox, "test.gz query.pssm");
    let rows = horiz.lines().filter_map(|line| line.strip_prefix("Pred: "));
    assert_eq!(rows.collect::<String>(), states);
}

#[test]
fn the_state_is_the_most_probable_even_after_rounding() {
    let sandbox = sandbox();
    for flags in ["--members 2", "--members 1 --second-stage"] {
        sandbox.write("model", models::train(&words(flags)));
        let table = predict(&sandbox, "test.gz -f tsv");
        assert!(table.lines().count() > 500);
        for line in table.lines().skip(1) {
            let cells: Vec<_> = line.split('\t').collect();
            let p: Vec<f64> = cells[5..].iter().map(|p| p.parse().unwrap()).collect();
            let own = "HEC".find(cells[3]).unwrap();
            assert!((0..3).all(|s| s == own || p[s] < p[own]), "{line}");
            assert!((p.iter().sum::<f64>() - 1.0).abs() < 0.002, "{line}");
            assert!(cells[4].parse::<u8>().unwrap() <= 9);
        }
    }
}

#[test]
fn every_length_is_predicted_in_order_and_as_it_would_be_alone() {
    let sandbox = sandbox();
    let lengths = [1, 35_000, 2, 100, 101, 13, 501];
    let all = lengths.map(|length| chain(&format!("n{length}"), length));
    sandbox.write("all", corpus(&all));
    let together = chains(&predict(&sandbox, "all -f json"));
    let predicted = together.iter().map(|c| c["ss"].as_str().unwrap().len());
    assert_eq!(predicted.collect::<Vec<_>>(), lengths);

    let alone = words("predict -m model - -f json");
    for index in [0, 4] {
        let outcome = sandbox.run_with_stdin(&alone, corpus(&all[index..=index]));
        assert_eq!(outcome.json()["chains"][0], together[index]);
    }
}

#[test]
fn threads_and_instruction_sets_change_no_byte() {
    let sandbox = sandbox();
    let mut command = sandbox.command(&words("predict -m model query.pssm -f json"));
    command.envs([("PSRSM_ISA", "scalar"), ("RAYON_NUM_THREADS", "1")]);
    let expected = predict(&sandbox, "query.pssm -f json");
    assert_eq!(command.output().unwrap().stdout, expected.as_bytes());
}

#[test]
fn a_picture_keeps_an_id_as_text() {
    let sandbox = sandbox();
    sandbox.write("odd", corpus(&[chain("<b x=\"&\">", 70)]));
    predict(&sandbox, "odd -o odd.svg");
    let svg = String::from_utf8(sandbox.read("odd.svg")).unwrap();
    assert!(svg.starts_with("<svg") && svg.contains("&lt;b x=&quot;&amp;"));
    assert!(!svg.contains("<b "));
}

#[test]
fn a_failure_names_its_place_and_leaves_the_output_alone() {
    let sandbox = sandbox();
    sandbox.write("out", "# PSIPRED (psrsm)\n");
    sandbox.write("torn", corpus(&[chain("a", 9)]) + "{\"id\":");
    for (input, message) in [
        ("torn", "torn, line 2"),
        ("missing", "missing"),
        ("out", "out is an input"),
    ] {
        let command = format!("predict -m model query.pssm {input} -o out");
        sandbox.run(&words(&command)).fails_with(message);
        assert_eq!(sandbox.read("out"), b"# PSIPRED (psrsm)\n");
    }
}

#[test]
fn a_damaged_model_is_refused() {
    let sandbox = sandbox();
    let whole = sandbox.read("model");
    let altered = |index: usize| {
        let mut bytes = whole.clone();
        bytes[index] ^= 4;
        bytes
    };
    for (bytes, cause) in [
        (whole[..whole.len() / 2].to_vec(), "truncated or altered"),
        // In a bin that the query does not use.
        (altered(whole.len() * 3 / 4), "truncated or altered"),
        (altered(8), "needs a newer psrsm"),
        (Vec::new(), "not a psrsm secondary structure model"),
        (sandbox.read("test.gz"), "not a psrsm"),
    ] {
        sandbox.write("bad", bytes);
        for command in ["predict -m bad query.pssm", "inspect bad"] {
            let outcome = sandbox.run(&words(command));
            assert_eq!(outcome.fails_with(cause).logs("bad: ").stdout, "");
        }
    }
}

#[test]
fn a_closed_pipe_ends_a_prediction_quietly() {
    let sandbox = sandbox();
    let (_, writer) = std::io::pipe().unwrap();
    let mut command = sandbox.command(&words("predict -m model test.gz"));
    let output = command.stdout(writer).stderr(Stdio::piped()).output();
    let output = output.unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
