//! `psrsm export`, and through it the solver against the real LIBSVM.

use std::process::Command;

use crate::harness::{Process, Sandbox};
use crate::models::{corpus, examples, sandbox, words};

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

#[test]
fn a_member_and_its_rows_are_written() {
    let sandbox = sandbox();
    let member = &sandbox.run(&words("inspect model --json")).json()["members"][5];
    let command = words("export -m model --member 5 -o m.5");
    assert_eq!(sandbox.run(&command).json()["samples"], member["samples"]);
    assert_eq!(
        member["samples"],
        text(&sandbox, "m.5.train").lines().count()
    );
    let total = format!("total_sv {}\n", member["support_vectors"]);
    assert!(text(&sandbox, "m.5.model").contains(&total));
    let outcome = sandbox.run(&words("export -m model --member 24 -o m"));
    outcome.fails_with("the last is 23");
}

#[test]
#[ignore = "needs libsvm-tools"]
fn libsvm_finds_the_same_solution_and_reads_ours() {
    let sandbox = Sandbox::new();
    let (mut chains, mut residues) = (examples("train"), 0);
    chains.retain(|chain| chain.len() < 400);
    let (train, test): (Vec<_>, Vec<_>) = chains.into_iter().partition(|chain| {
        residues += chain.len();
        residues < 5000
    });
    sandbox.write("train", corpus(&train));
    sandbox.write("test", corpus(&test));
    let psrsm = |command| sandbox.run(&words(command));
    let tool = |command: &str| {
        let words = words(command);
        let mut tool = Command::new(words[0]);
        let outcome = Process::start(tool.args(&words[1..]).current_dir(sandbox.path(""))).wait();
        outcome.succeeds().stdout.clone()
    };

    psrsm("train train -o model --bins none --members 1").succeeds();
    let summary = psrsm("export -m model -o ours --test test").json();
    let (c, gamma) = (&summary["svm"]["c"], &summary["svm"]["gamma"]);
    // LIBSVM numbers the classes in the order that it meets them, which decides its ties and pairs.
    let rows = text(&sandbox, "ours.train");
    let mut rows: Vec<_> = rows.lines().collect();
    rows.sort_by_key(|row| &row[..1]);
    sandbox.write("sorted", rows.join("\n") + "\n");
    let log = tool(&format!("svm-train -c {c} -g {gamma} sorted theirs.model"));

    let theirs = log.lines().filter_map(|line| line.strip_prefix("obj = "));
    let theirs: Vec<_> = theirs.map(|rest| rest.split(',').next().unwrap()).collect();
    for pair in 0..3 {
        let ours = summary["pairs"][pair]["objective"].as_f64().unwrap();
        let theirs: f64 = theirs[pair].parse().unwrap();
        println!("dual objective {ours} against {theirs}");
        assert!((ours / theirs - 1.0).abs() < 1e-4);
    }

    let table = psrsm("predict -m model test -f tsv");
    let states = table.succeeds().stdout.lines().skip(1);
    let classes = states.map(|line| "HEC".find(line.split('\t').nth(3).unwrap()).unwrap());
    let labels = test.iter().flat_map(|c| c.labels().unwrap().states());
    let labelled = classes.zip(labels).filter(|(_, label)| label.is_some());
    let ours: Vec<String> = labelled.map(|(class, _)| class.to_string()).collect();
    assert!(ours.len() > 3000);

    for model in ["ours", "theirs"] {
        tool(&format!("svm-predict ours.test {model}.model predicted"));
        let predicted = text(&sandbox, "predicted");
        assert_eq!(predicted.lines().count(), ours.len());
        let equal = predicted.lines().zip(&ours).filter(|(a, b)| a == b).count();
        println!("{equal} of {} equal with {model}.model", ours.len());
        assert!(equal as f64 >= 0.999 * ours.len() as f64);
    }
}
