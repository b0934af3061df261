//! `docs/retraining.md`, run on a snapshot in which example sequences are threaded on ubiquitin.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{BINARY, Process, Sandbox, repository};
use crate::models::{examples, words};

const NAMES: &str =
    "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL";

fn structure(sequence: &str, year: usize, resolution: f64) -> String {
    let name = |letter: u8| {
        let index = protein::AMINO_ACIDS.iter().position(|&own| own == letter);
        NAMES.split(' ').nth(index.unwrap_or(0)).unwrap()
    };
    let mut text = format!(
        "{:50}01-FEB-{:02}   1XYZ\nEXPDTA    X-RAY DIFFRACTION\nREVDAT   2   09-SEP-26 1XYZ    1\n\
         REVDAT   1   15-MAR-{year} 1XYZ    0\nREMARK   2 RESOLUTION. {resolution:7.2} ANGSTROMS.\n",
        "HEADER",
        year - 1
    );
    for line in fs::read_to_string(repository("examples/1UBI.pdb"))
        .unwrap()
        .lines()
    {
        if line.starts_with("ATOM") && ["N", "CA", "C", "O"].contains(&line[12..16].trim()) {
            let residue = line[22..26].trim().parse::<usize>().unwrap() - 1;
            text += &format!(
                "{}{}{}\n",
                &line[..17],
                name(sequence.as_bytes()[residue]),
                &line[20..]
            );
        }
    }
    text
}

fn snapshot() -> Sandbox {
    let (sandbox, mut database) = (Sandbox::new(), String::new());
    for (n, chain) in examples("train")
        .iter()
        .filter(|own| own.len() >= 76)
        .take(24)
        .enumerate()
    {
        let resolution = if n == 0 { 3.5 } else { 1.8 };
        sandbox.write(
            &format!("snapshot/1a{n:02}.pdb"),
            structure(chain.seq(), 21 + n % 6, resolution),
        );
        database += &format!(">s{n}\n{}\n", chain.seq());
    }
    sandbox.write("uniref90.fasta", database);
    sandbox
}

#[test]
#[ignore = "needs mkdssp, BLAST+ and MMseqs2, and downloads ESM-2 150M"]
fn the_pages_commands_lead_to_a_verified_model_and_its_comparison() {
    let (sandbox, page) = (
        snapshot(),
        fs::read_to_string(repository("docs/retraining.md")).unwrap(),
    );
    sandbox.write(
        "last-year.psrsm",
        fs::read(repository("models/base.psrsm")).unwrap(),
    );
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    let script = String::from_iter(
        blocks.filter(|own| !own.starts_with("apt ") && !own.starts_with("sbatch ")),
    );
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut shell = Command::new("bash");
    shell
        .args(["-exc", &script])
        .current_dir(sandbox.path(""))
        .envs([("PATH", &*path), ("PSRSM_CACHE", ".cache")]);
    let outcome = Process::start(&mut shell).wait();
    let printed = &outcome.succeeds().logs("dropped 1: resolution").stdout;
    assert!(
        printed.contains("verified: training again") && printed.contains("baseline  difference"),
        "{printed}"
    );

    let released = |name: &str| {
        let chains = protein::corpus::read(&sandbox.path(format!("{name}.jsonl.gz"))).unwrap();
        Vec::from_iter(
            chains
                .iter()
                .map(|chain| chain.experiment().unwrap().released.unwrap().to_string()),
        )
    };
    assert!(released("test").iter().all(|date| date == "2026-03-15"));
    assert!(
        [released("train"), released("valid")]
            .concat()
            .iter()
            .all(|date| **date < *"2026")
    );
}

#[test]
fn filter_selects_by_experiment_and_labels() {
    let sandbox = Sandbox::new();
    let records = [
        r#""ss":"CH","method":"X-RAY DIFFRACTION","resolution":2.5,"released":"2024-01-01T00:00:00Z""#,
        r#""ss":"??","method":"ELECTRON MICROSCOPY","resolution":3.1,"deposited":"2023-12-31""#,
        r#""ss":"CH","method":"SOLUTION NMR""#,
    ];
    let line = |(id, keys)| format!("{{\"id\":\"{id}\",\"seq\":\"MK\",{keys}}}\n");
    sandbox.write("all", String::from_iter((1..).zip(records).map(line)));
    for (flags, kept) in [
        ("--labelled", "13"),
        ("--method Xray,em", "12"),
        ("--max-resolution 2.5", "1"),
        ("--since 2024", "1"),
        ("--before 2024-01-01", "2"),
    ] {
        let outcome = sandbox.run(&words(&format!("corpus filter all -o - {flags}")));
        assert_eq!(
            String::from_iter(outcome.succeeds().stdout.lines().map(|own| &own[7..8])),
            kept,
            "{flags}"
        );
    }
    sandbox
        .run(&words("corpus filter all -o - --since 31.12.2023"))
        .fails_with("YEAR-MONTH-DAY");
    sandbox.write(
        "all",
        line((1, r#""released":"31.05.2024","deposited":"2023""#)),
    );
    (sandbox.run(&words("corpus filter all -o - --before 2024")))
        .fails_with("chain 1: its `released` cannot be read");
}
