//! Every record is predicted as it was meant, or named in a warning.

use serde_json::{Value, json};

use crate::corpus::{UBIQUITIN, records, run_with_tools};
use crate::harness::{Outcome, Process, Sandbox};
use crate::models::{self, corpus, examples, words};
use crate::sequence_only;

/// A gap, a stop, a tag, DNA, a complex, a repeated id and an empty record.
pub fn mixed() -> String {
    let (head, tail) = (&UBIQUITIN[..4], &UBIQUITIN[5..]);
    format!(
        ">wt\n{UBIQUITIN}\n>del\n{head}-{tail}\n>design_consensus\n{head}.{tail}*\n\
         >tag\nGSSGLEHHHHHH\n>gène\nATGGCGTTAGCCATG\n>pair\n{head}:{tail}\n>wt\nGAGAGA\n>none\n*\n"
    )
}

/// The id and length of each chain of `mixed`.
pub const MIXED: &str = "wt 76, del 75, design_consensus 76, tag 12, pair_1 4, pair_2 71, wt#2 6";

pub fn lengths(answer: &Value) -> String {
    let show = |chain: &Value| {
        let text = |key| chain[key].as_str().unwrap();
        format!("{} {}", text("id"), text("ss").len())
    };
    Vec::from_iter(answer["chains"].as_array().unwrap().iter().map(show)).join(", ")
}

/// With the tiny language model, and no outside tool.
fn predict(sandbox: &Sandbox, inputs: &str) -> Outcome {
    let line = format!("predict -m model -f json {inputs}");
    let mut command = sandbox.command(&words(&line));
    Process::start(command.envs([("PSRSM_WEIGHTS", "weights"), ("PATH", "")])).wait()
}

#[test]
fn each_record_is_predicted_or_named_and_both_are_counted() {
    let sandbox = sequence_only::trained();
    sandbox.write("in.fa", mixed());
    let outcome = predict(&sandbox, "in.fa");
    assert_eq!(lengths(&outcome.json()), MIXED);
    outcome
        .logs("in.fa, line 3, chain del: 1 gap(s) removed")
        .logs("skipped in.fa, line 9, chain gène: this is DNA")
        .logs("skipped in.fa, line 15, chain none: the sequence is empty")
        .logs("this one is called wt#2");
    assert!(
        outcome
            .stderr
            .ends_with("predicted 7 chain(s); skipped 2\n")
    );

    sandbox.write("prose", ">a\nhello world this is not a protein\n");
    predict(&sandbox, "prose").fails_with("is words, not residues");
}

#[test]
fn a_folder_of_many_formats_needs_no_outside_tool() {
    let sandbox = sequence_only::trained();
    sandbox.write("in/a.txt", UBIQUITIN);
    sandbox.write("in/b.a3m", ">aa_dssp\n--VW\n>q\nMKVW\n>hit\nM-ggVW\n");
    sandbox.write("in/c.gp", "LOCUS   NP_1  3 aa\nORIGIN\n        1 mkv\n//\n");
    sandbox.write("in/d.pssm", "Last position-specific scoring matrix\n");
    sandbox.write("in/run.sh", "make\n");
    let outcome = predict(&sandbox, "in");
    assert_eq!(lengths(&outcome.json()), "a 76, q 4, NP_1 3");
    outcome
        .logs("in/b.a3m, chain q: read as an alignment of 2")
        .logs("skipped in/run.sh")
        .logs("skipped in/d.pssm")
        .logs("predicted 3 chain(s); skipped 2");
}

#[test]
fn a_profile_model_skips_a_sequence_and_says_when_it_reads_an_alignment() {
    let sandbox = models::sandbox();
    sandbox.write("bare.fa", ">lonely\nMKV\n");
    let outcome = sandbox.run(&words("predict -m model bare.fa query.pssm -f json"));
    assert_eq!(lengths(&outcome.json()), "query 76");
    outcome.logs("skipped bare.fa, chain lonely: has no profile");

    // Stands in for psiblast, whose last argument is where the PSSM goes.
    let psiblast = "for last; do :; done; [ $# = 1 ] || /bin/cp query.pssm $last";
    let hit = UBIQUITIN.replace('K', "-");
    sandbox.write("rows.fa", format!(">wt\n{UBIQUITIN}\n>hit\n{hit}\n"));
    let command = words("predict -m model rows.fa -f json");
    let outcome = run_with_tools(&sandbox, &[("psiblast", psiblast)], &command);
    assert_eq!(lengths(&outcome.json()), "rows 76");
    outcome.logs("read as an alignment of 2 sequence(s), so only its first, wt,");
}

#[test]
fn every_command_refuses_pssms_that_are_not_psi_blasts() {
    let sandbox = models::sandbox();
    let chain = examples("test").remove(0);
    let pssm = chain.pssm().unwrap();
    let mirrored = pssm.slice(ndarray::s![.., ..;-1]).to_owned();
    for (pssm, cause) in [
        (pssm.mapv(|score| 50 + 5 * score), "not PSI-BLAST's scores"),
        (mirrored, "do not fit the sequence"),
    ] {
        sandbox.write("c.jsonl", corpus(&[chain.clone().with_pssm(pssm).unwrap()]));
        for command in ["evaluate -m model", "predict -m model", "train -o new"] {
            let outcome = sandbox.run(&words(&format!("{command} c.jsonl")));
            outcome.fails_with(cause).logs("c.jsonl, line 1, chain");
        }
    }
}

#[test]
fn a_chain_given_twice_counts_once() {
    let sandbox = models::sandbox();
    let train = "train --bins none --members 1 test.gz";
    sandbox.run(&words(&format!("{train} -o once"))).succeeds();
    let twice = sandbox.run(&words(&format!("{train} test.gz -o twice")));
    twice.succeeds().logs("left out 6 repeated chain(s)");
    assert!(sandbox.read("once") == sandbox.read("twice"));

    let [once, twice] = ["test.gz", "test.gz test.gz"]
        .map(|corpora| sandbox.run(&words(&format!("evaluate -m model --json {corpora}"))));
    assert_eq!(once.json(), twice.json());
}

#[test]
fn build_keeps_the_resolved_residues_when_it_adds_a_profile() {
    let (sandbox, marks) = (models::sandbox(), "1".repeat(74) + "00");
    let record = json!({"id": "query", "seq": UBIQUITIN, "resolved": marks});
    sandbox.write("c.jsonl", record.to_string());
    let built = records(&sandbox.run(&words("corpus build c.jsonl query.pssm -o -")));
    assert!(built[0]["pssm"].is_array() && built[0]["resolved"] == marks);
}

#[test]
fn filter_keeps_a_records_other_keys() {
    let record = json!({"id": "a", "seq": "MK", "resolved": "01", "source": {"pdb": [1.5]}});
    let command = words("corpus filter - -o -");
    let outcome = Sandbox::new().run_with_stdin(&command, record.to_string());
    assert_eq!(records(&outcome), [record]);
}

#[test]
fn training_names_dna_and_a_repeat_with_other_labels() {
    let sandbox = crate::models::sandbox();
    let chain = protein::corpus::read(&sandbox.path("test.gz"))
        .unwrap()
        .remove(0);
    let unlabelled = chain.clone().with_labels("?".repeat(chain.len())).unwrap();
    let gene = protein::Chain::new("gene", "CGCGAATTCGC").unwrap();
    let gene = gene.with_labels("C".repeat(11)).unwrap();
    let gene = gene.with_pssm(ndarray::Array2::zeros((11, 20))).unwrap();
    sandbox.write("odd", corpus(&[unlabelled, gene]));
    let outcome = sandbox.run(&["train", "test.gz", "odd", "-t", "1", "-o", "new"]);
    let named = format!(
        "first copy, which is kept: odd, line 1, chain {}",
        chain.id()
    );
    outcome
        .succeeds()
        .logs(&named)
        .logs("chain gene: this is DNA");
}
