//! The `corpus` commands that run mkdssp, BLAST+ or MMseqs2.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::corpus::{UBIQUITIN, records, run_with_tools, train_small};
use crate::harness::{Outcome, Process, Sandbox, repository};
use crate::models::words;

fn tool(sandbox: &Sandbox, line: &str) -> String {
    let (name, args) = line.split_once(' ').unwrap();
    let mut command = Command::new(name);
    command
        .args(args.split(' '))
        .current_dir(sandbox.path("."))
        .env("BLAST_USAGE_REPORT", "false");
    let outcome = Process::start(&mut command).wait();
    outcome.succeeds().stdout.clone()
}

fn build(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    sandbox.run(&[&["corpus", "build", "-o", "-"], args].concat())
}

/// Ubiquitin with every `step`th residue changed.
fn mutant(step: usize) -> String {
    let change = |(index, residue)| if index % step == 1 { 'A' } else { residue };
    UBIQUITIN.chars().enumerate().map(change).collect()
}

#[test]
#[ignore = "needs mkdssp"]
fn every_form_of_a_structure_gets_the_labels_that_mkdssp_gives_the_original() {
    let sandbox = Sandbox::new();
    let original = fs::read_to_string(repository("examples/1UBI.pdb")).unwrap();
    sandbox.write("original.pdb", &original);
    let direct = tool(&sandbox, "mkdssp --output-format dssp original.pdb");
    let rows = direct
        .lines()
        .skip_while(|line| !line.starts_with("  #"))
        .skip(1);
    let expected = rows
        .map(|row| &row[16..17])
        .collect::<String>()
        .replace(' ', "C");
    assert!(expected.contains("HHHHHHHH") && expected.contains("EEEEE"));

    let atoms = || original.lines().filter(|line| line.starts_with("ATOM"));
    let rewritten = |rewrite: &dyn Fn(&str) -> String| {
        atoms().map(|atom| rewrite(atom) + "\n").collect::<String>()
    };
    let bare = rewritten(&str::to_owned);
    let columns = "label_atom_id label_comp_id auth_asym_id auth_seq_id Cartn_x Cartn_y Cartn_z";
    let tags: String = columns
        .split(' ')
        .map(|column| format!("_atom_site.{column}\n"))
        .collect();
    let cif =
        rewritten(&|atom| format!("{} LONG {} {}", &atom[12..20], &atom[22..26], &atom[30..54]));
    let selenium = rewritten(&|atom| match &atom[17..20] {
        "MET" => atom.replace("ATOM  ", "HETATM").replace("MET", "MSE"),
        _ => atom.to_owned(),
    });
    let alternates = rewritten(&|atom| format!("{0}A{1}\n{0}B{1}", &atom[..16], &atom[17..]));
    sandbox.write("in/classic.dssp", &direct);
    sandbox.write("in/headerless.pdb", &bare);
    sandbox.write("in/minimal.cif", format!("data_x\nloop_\n{tags}{cif}"));
    sandbox.write(
        "in/models.pdb",
        format!("MODEL        1\n{bare}ENDMDL\nMODEL        2\n{bare}ENDMDL\n"),
    );
    sandbox.write("in/selenium.pdb", selenium);
    sandbox.write("in/two_places.pdb", alternates);
    let chains = records(&build(&sandbox, &["in", "original.pdb"]));
    assert_eq!(
        (chains.len(), &chains[2]["id"]),
        (7, &json!("minimal_LONG"))
    );
    for chain in &chains {
        assert_eq!(
            [&chain["seq"], &chain["ss"]],
            [UBIQUITIN, &expected],
            "{}",
            chain["id"]
        );
    }

    let is_lost =
        |line: &&str| line.starts_with("ATOM") && ["  52", "  53"].contains(&&line[22..26]);
    sandbox.write(
        "gap.pdb",
        original
            .lines()
            .filter(|line| !is_lost(line))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    sandbox.write(
        "trace.pdb",
        atoms()
            .filter(|atom| &atom[12..16] == " CA ")
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let outcome = build(&sandbox, &["gap.pdb", "trace.pdb"]);
    let gapped = &records(outcome.logs("skipped trace.pdb, chain trace_A: no residue has all"))[0];
    let unlabelled: Vec<usize> = gapped["ss"]
        .as_str()
        .unwrap()
        .match_indices('?')
        .map(|(index, _)| index + 1)
        .collect();
    assert_eq!(
        (&gapped["seq"], unlabelled),
        (&json!(UBIQUITIN), vec![52, 53])
    );
}

#[test]
#[ignore = "needs BLAST+"]
fn searches_equal_psiblasts_own_and_are_cached_and_shared_out() {
    let sandbox = Sandbox::new();
    build(
        &sandbox,
        &[&repository("examples/test.fasta"), "--blast-db", "db"],
    )
    .fails_with("makeblastdb");
    let make_database = |steps: &[usize]| {
        sandbox.write(
            "db.fa",
            steps
                .iter()
                .map(|&step| format!(">m{step}\n{}\n", mutant(step)))
                .collect::<String>(),
        );
        tool(&sandbox, "makeblastdb -dbtype prot -in db.fa -out db");
    };
    make_database(&[3, 4, 7]);
    sandbox.write("u.fa", format!(">u\n{UBIQUITIN}\n"));
    tool(
        &sandbox,
        "psiblast -query u.fa -db db -num_iterations 3 -evalue 0.001 -inclusion_ethresh 0.001 -out_ascii_pssm u.pssm",
    );
    sandbox.write(
        "q.fa",
        format!(
            ">u\n{UBIQUITIN}\n>copy\n{UBIQUITIN}\n>one\nM\n>like_dna\nACGTAAAAAL\n>unknown\nXXXX\n"
        ),
    );

    for shard in ["0/2", "1/2"] {
        sandbox
            .run(&[
                "corpus",
                "build",
                "q.fa",
                "--blast-db",
                "db",
                "--shard",
                shard,
            ])
            .succeeds();
    }
    let outcome = build(&sandbox, &["q.fa", "--blast-db", "db"]);
    let chains = records(outcome.logs("0 searched, 4 from the cache; 3 with no hits"));
    assert_eq!(chains[0], records(&build(&sandbox, &["u.pssm"]))[0]);
    assert!(chains.iter().all(|chain| chain["pssm"].is_array()));

    sandbox.write("new.fa", format!(">new\n{}\n", mutant(5)));
    build(&sandbox, &["q.fa", "new.fa", "--blast-db", "db"])
        .succeeds()
        .logs("1 searched, 4 from the cache");
    make_database(&[3, 4, 8]);
    build(&sandbox, &["u.fa", "--blast-db", "db"])
        .succeeds()
        .logs("1 searched, 0 from the cache");

    // A psiblast that succeeds and writes nothing has not said that there are no hits.
    let blastdbcmd = tool(&sandbox, "which blastdbcmd");
    let tools = [
        ("psiblast", ""),
        ("blastdbcmd", &*format!("exec {} \"$@\"", blastdbcmd.trim())),
    ];
    run_with_tools(
        &sandbox,
        &tools,
        &["corpus", "build", "u.fa", "--blast-db", "db", "-o", "-"],
    )
    .fails_with("returned no PSSM");

    train_small(&sandbox, &repository("examples/test.jsonl.gz"));
    let predicted = sandbox
        .run(&[
            "predict",
            "-m",
            "model",
            "q.fa",
            "--blast-db",
            "db",
            "--format",
            "json",
        ])
        .json();
    assert_eq!(predicted["chains"].as_array().unwrap().len(), 5);
}

#[test]
#[ignore = "needs BLAST+"]
fn alignments_give_psiblasts_own_profile() {
    let sandbox = Sandbox::new();
    let (first, second) = (mutant(3), mutant(4));
    sandbox.write(
        "direct.afa",
        format!(">q\n{UBIQUITIN}\n>a\n{first}\n>b\n--{}\n", &second[2..]),
    );
    sandbox.write("q.fa", format!(">q\n{UBIQUITIN}\n"));
    tool(
        &sandbox,
        "psiblast -in_msa direct.afa -subject q.fa -out_ascii_pssm direct.pssm",
    );
    sandbox.write(
        "x.a3m",
        format!(">q\n{UBIQUITIN}\n>q\n{first}gg\n>q\n--{}\n", &second[2..]),
    );
    sandbox.write(
        "y.sto",
        format!(
            "# STOCKHOLM 1.0\nq {UBIQUITIN}.\na {first}g\nb --{}.\n//\n",
            &second[2..]
        ),
    );
    let chains = records(&build(&sandbox, &["direct.pssm", "x.a3m", "y.sto"]));
    assert_eq!(
        [&chains[1]["pssm"], &chains[2]["pssm"]],
        [&chains[0]["pssm"]; 2]
    );
}

#[test]
#[ignore = "needs MMseqs2"]
fn homologues_are_kept_together_filtered_out_and_reported() {
    let sandbox = Sandbox::new();
    let held_out = repository("examples/test.jsonl.gz");
    let chains = records(&build(&sandbox, &[&held_out]));
    let mut relative = chains
        .iter()
        .find(|chain| chain["id"] == "1UBI_A")
        .unwrap()
        .clone();
    (relative["id"], relative["seq"]) = (json!("relative"), json!(mutant(3)));
    sandbox.write("relative.jsonl", relative.to_string());
    let ids = |chains: Vec<Value>| {
        chains
            .iter()
            .map(|chain| chain["id"].as_str().unwrap().to_owned())
            .collect::<HashSet<_>>()
    };
    let both = [held_out.as_str(), "relative.jsonl"];

    let split = [
        "--train",
        "train.jsonl",
        "--test",
        "-",
        "--test-fraction",
        "0.5",
    ];
    let outcome = sandbox.run(&[&["corpus", "split"][..], &both, &split].concat());
    let test = ids(records(outcome.logs("6 families")));
    assert_eq!(test.contains("1UBI_A"), test.contains("relative"));
    assert_eq!(
        test.len() + records(&build(&sandbox, &["train.jsonl"])).len(),
        7
    );

    let filter = |rule: &[&str]| {
        ids(records(&sandbox.run(
            &[&["corpus", "filter", "-o", "-"][..], &both, rule].concat(),
        )))
    };
    let clean = filter(&["--against", "relative.jsonl"]);
    assert!(clean.len() == 5 && !clean.contains("1UBI_A"));
    assert_eq!(
        [
            filter(&["--max-identity", "50"]).len(),
            filter(&["--max-identity", "80"]).len()
        ],
        [6, 7]
    );

    train_small(&sandbox, &held_out);
    let mut evaluate = sandbox.command(&["evaluate", "-m", "model", "relative.jsonl", "--json"]);
    let overlap = &Process::start(evaluate.env_remove("PSRSM_NO_HOMOLOGUES"))
        .wait()
        .json()["overlap"];
    assert_eq!(
        [
            &overlap["near_identical"]["chains"],
            &overlap["homologous"]["chains"]
        ],
        [0, 1]
    );
    assert_eq!(overlap["relatives"][0]["training_id"], "1UBI_A");
}

/// MMseqs2 is a mock that finds nothing, so the seed alone decides.
#[test]
fn a_seed_splits_as_it_did_in_the_first_release() {
    let sandbox = Sandbox::new();
    let chain = |n: usize| {
        format!(
            "{{\"id\":\"{n}\",\"seq\":\"{}\"}}\n",
            "A".repeat(n % 10 + 1) + &"C".repeat(n / 10)
        )
    };
    sandbox.write("all.jsonl", String::from_iter((0..40).map(chain)));
    let split =
        words("corpus split all.jsonl --train train.jsonl --test - --seed 7 --test-fraction 0.2");
    let test = records(&run_with_tools(
        &sandbox,
        &[("mmseqs", ": >\"$4\"")],
        &split,
    ));
    let ids = Vec::from_iter(test.iter().map(|chain| chain["id"].as_str().unwrap()));
    assert_eq!(ids.join(" "), "2 18 22 25 26 27 32 35");
}
