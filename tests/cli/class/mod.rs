//! `psrsm class`, and the class beside a prediction.

mod predict;
mod search;
mod tables;

use std::sync::LazyLock;

use crate::harness::{Outcome, Sandbox, repository};
use crate::models::words;

const QUICK: &str = "--population 10 --generations 3 -C 8 --gamma 2";

fn example_table() -> String {
    std::fs::read_to_string(repository("examples/classes.tsv")).unwrap()
}

/// The example table's rows, as id, class and states.
fn example_rows() -> Vec<[String; 3]> {
    let cells = |line: &str| Vec::from_iter(line.split('\t').map(String::from)).try_into();
    example_table()
        .lines()
        .skip(1)
        .map(|line| cells(line).unwrap())
        .collect()
}

/// Runs a quick `class COMMAND` on this table, which it calls `table`.
fn search(sandbox: &Sandbox, command: &str, table: impl AsRef<[u8]>) -> Outcome {
    sandbox.write("table", table);
    sandbox.run(&words(&format!("class {command} table {QUICK}")))
}

fn train(flags: &str, table: impl AsRef<[u8]>) -> Vec<u8> {
    let sandbox = Sandbox::new();
    search(&sandbox, format!("train -o class {flags}").trim(), table).succeeds();
    sandbox.read("class")
}

/// A class model of the example table.
pub fn model() -> &'static [u8] {
    static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| train("", example_table()));
    &MODEL
}

/// One that knows only alpha/beta and all-beta.
pub fn model_without_all_alpha() -> Vec<u8> {
    let table = example_table();
    let rows = table
        .lines()
        .filter(|row| !row.contains("all-alpha") && !row.contains('+'));
    train("", Vec::from_iter(rows).join("\n"))
}
