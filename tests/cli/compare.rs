//! `evaluate --predictions`, `evaluate --baseline`, and `tune`'s ties.

use serde_json::Value;

use crate::harness::{Sandbox, repository};
use crate::models::{self, examples, sandbox, words};

fn evaluate(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox
        .run(&words(&format!("evaluate test.gz --json {flags}")))
        .json()
}

#[test]
fn a_models_files_score_as_the_model_does() {
    let sandbox = sandbox();
    sandbox.write(
        "recipe.toml",
        "members = 1\nbins = []\nsamples = 2000\ntargets = ['ss8', 'disorder']",
    );
    let corpus = repository("examples/train.jsonl.gz");
    sandbox
        .run(&["train", &corpus, "--recipe", "recipe.toml", "-o", "model"])
        .succeeds();
    let own = evaluate(&sandbox, "-m model");
    assert!(own["q8"].is_f64());
    for (output, path, more) in [
        (
            "-o p.json",
            "p.json",
            &["q8", "disorder_mcc", "intervals", "calibration"][..],
        ),
        ("-o p.tsv.gz", "p.tsv.gz", &["q8", "intervals"]),
        ("-o p.csv", "p.csv", &["q8"]),
        ("-o p.fasta", "p.fasta", &["q8", "disorder_mcc"]),
        ("-o p.horiz", "p.horiz", &[]),
        ("-f ss2 --out-dir ss2", "ss2", &[]),
    ] {
        sandbox
            .run(&words(&format!("predict -m model test.gz {output}")))
            .succeeds();
        let read = evaluate(&sandbox, &format!("--predictions {path} --baseline model"));
        for key in ["chains", "q3", "mean_q3", "sov99", "confusion"]
            .iter()
            .chain(more)
        {
            assert_eq!(read[key], own[key], "{key} of {path}");
        }
        let ece = read["calibration"]["ece"].as_f64();
        assert_eq!(
            ece.is_none(),
            path.contains("fasta") || path.contains("horiz")
        );
        assert!(
            ece.is_none_or(|ece| (ece - own["calibration"]["ece"].as_f64().unwrap()).abs() < 0.3)
        );
        assert_eq!(
            read["difference"]["q3"],
            serde_json::json!({"value": 0.0, "low": 0.0, "high": 0.0})
        );
    }
    sandbox
        .run(&words("predict -m model test.gz -f segments -o p.tsv"))
        .succeeds();
    (sandbox.run(&words("evaluate test.gz --predictions p.tsv")))
        .fails_with("does not list every residue");
}

#[test]
fn each_chain_that_has_no_fitting_prediction_is_named() {
    let (sandbox, chains) = (sandbox(), examples("test"));
    let coil = |index: usize| "-".repeat(chains[index].len());
    let id = |index: usize| chains[index].id();
    let records = [
        // Another spelling of the id, and a sequence in place of one.
        format!(">{}\n{}\n", id(0).replace('_', ":"), coil(0)),
        format!(">s\n{}\n>s\n{}\n", chains[1].seq(), coil(1)),
        format!(">{}\n{}-\n", id(2), coil(2)),
        format!(">{0}\n{1}\n>{0}\nH{2}\n", id(3), coil(3), &coil(3)[1..]),
        format!(
            ">{0}\n{1}\n>{0}\n{2}\n",
            id(4),
            "W".repeat(chains[4].len()),
            coil(4)
        ),
    ];
    sandbox.write("other.txt", records.concat());
    let outcome = sandbox.run(&words(
        "evaluate test.gz --predictions other.txt --json --report r.html",
    ));
    let scores = outcome
        .logs(&format!("chain {} is not scored", id(5)))
        .json();
    let reasons = scores["unscored"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| own["reason"].as_str().unwrap());
    let expected = [
        "residues are predicted",
        "two predictions",
        "another sequence",
        "no prediction",
    ];
    assert!(
        scores["chains"] == 2 && reasons.clone().count() == 4,
        "{scores}"
    );
    assert!(
        reasons
            .zip(expected)
            .all(|(reason, part)| reason.contains(part)),
        "{scores}"
    );
    assert!(
        String::from_utf8(sandbox.read("r.html"))
            .unwrap()
            .contains("leave out 4 chain")
    );

    sandbox.write("other.txt", ">x\nCCHH\n");
    sandbox
        .run(&words("evaluate test.gz --predictions other.txt"))
        .fails_with("none of the 1 predictions fits");
}

#[test]
fn labels_are_never_scored_as_predictions() {
    let sandbox = Sandbox::new();
    sandbox.write("all/test.csv", "id,seq,ss\na,MKVL,HHHC\nb,MKWL,EECC\n");
    sandbox.write("all/test.jsonl", r#"{"id":"a","seq":"MKVL","ss":"HHHC"}"#);
    sandbox.write(
        "all/results.csv",
        "id,label,prediction\na,HHHC,CCCC\nb,EECC,CCCC\n",
    );
    let scores = sandbox
        .run(&words("evaluate all/test.csv --predictions all --json"))
        .json();
    assert_eq!(scores["q3"], 37.5);
    sandbox.write("labels.csv", "id,label\na,HHHC\n");
    (sandbox.run(&words("evaluate all/test.csv --predictions labels.csv")))
        .fails_with("no column is named \"prediction\"");
}

#[test]
fn files_are_scored_alike_however_they_are_split_or_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "test.csv",
        "id,seq,dssp8\n1abc_A,MKVL,GGGT\n2abc_A,MKWL,EETT\n",
    );
    sandbox.write("split/a.txt", ">1abc_A\nGGGT\n");
    sandbox.write("split/b.txt", ">2abc_A\nEECC\n");
    sandbox.write("chains.csv", "pdb_id,chain,ss\n1abc,A,GGGT\n2abc,A,EECC\n");
    sandbox.write(
        "inputs.csv",
        "id,input,ss\nx,M K V L,G G G T\ny,M K W L,E E C C\n",
    );
    let scores = |path| {
        sandbox
            .run(&words(&format!(
                "evaluate test.csv --json --predictions {path}"
            )))
            .json()
    };
    for path in ["split", "chains.csv", "inputs.csv"] {
        assert_eq!(scores(path)["q8"], 75.0, "{path}");
    }
    sandbox.write(
        "twice.csv",
        "id,seq,ss\nx,MKVL,HHHC\ny,MKVL,CCCC\nz,MKWL,EECC\n",
    );
    assert_eq!(
        scores("twice.csv")["unscored"][0]["reason"],
        "it has two predictions that differ"
    );
}

#[test]
fn the_difference_is_the_first_less_the_baseline() {
    let sandbox = sandbox();
    sandbox.write(
        "weak",
        models::train(&words("--members 1 --features 20 --gamma 50")),
    );
    let q3 = |model| {
        evaluate(&sandbox, &format!("-m {model}"))["q3"]
            .as_f64()
            .unwrap()
    };
    let compared = evaluate(&sandbox, "-m model --baseline weak --report r.html");
    let [value, low, high] =
        ["value", "low", "high"].map(|key| compared["difference"]["q3"][key].as_f64().unwrap());
    assert!(
        (value - (q3("model") - q3("weak"))).abs() < 1e-9
            && 0.0 < low
            && low < value
            && value < high
    );
    assert!(
        String::from_utf8(sandbox.read("r.html"))
            .unwrap()
            .contains("Q3, chain by chain")
    );
    let text = sandbox
        .run(&words("evaluate test.gz -m weak --baseline model"))
        .succeeds()
        .stdout
        .clone();
    assert!(text.contains("lower than the baseline's"), "{text}");

    sandbox.run(&words("share model -o shared")).succeeds();
    for (flags, caveat) in [
        ("", "baseline's overlap with the test chains is unknown"),
        (
            " --baseline-training test.gz",
            "6 test chain(s) overlap with the baseline's",
        ),
    ] {
        let outcome = sandbox.run(&words(&format!(
            "evaluate test.gz -m weak --baseline shared{flags}"
        )));
        assert!(
            outcome.succeeds().stdout.contains(caveat),
            "{}",
            outcome.stdout
        );
    }
}

#[test]
fn tune_varies_the_window_and_says_which_candidates_tie() {
    let (sandbox, corpus) = (sandbox(), repository("examples/train.jsonl.gz"));
    let command = format!(
        "tune {corpus} --valid test.gz -o best.toml --json --seed 5 -t 1 --window 1,9 -C 1,1.001"
    );
    let ranking = sandbox.run(&words(&command)).json();
    let row = |own: &Value| {
        (
            own["window"].as_u64().unwrap(),
            own["features"].as_u64().unwrap(),
            own["ties_with_best"] == true,
        )
    };
    let rows = Vec::from_iter(ranking["candidates"].as_array().unwrap().iter().map(row));
    assert_eq!(
        rows,
        [
            (9, 160, true),
            (9, 160, true),
            (1, 20, false),
            (1, 20, false)
        ]
    );
    assert!(
        String::from_utf8(sandbox.read("best.toml"))
            .unwrap()
            .contains("seed = 5\nwindow = 9\n")
    );
}

#[test]
fn a_table_is_the_corpus_of_its_rows() {
    let sandbox = sandbox();
    let spaced = |text: &str| Vec::from_iter(text.chars().map(String::from)).join(" ");
    let row = |own: &protein::Chain| {
        format!(
            "{};{};{}\r\n",
            own.id(),
            spaced(own.seq()),
            spaced(own.labels().unwrap().as_str())
        )
    };
    let rows = String::from_iter(examples("test").iter().map(row));
    sandbox.write(
        "set.csv",
        format!("\u{feff}Our set\r\nName;Sequence;DSSP8\r\n{rows};;\r\n"),
    );
    sandbox
        .run(&words("predict -m model test.gz -o p.json"))
        .succeeds();
    sandbox
        .run(&words("corpus build set.csv -o set.jsonl"))
        .succeeds();
    let scores = |corpus| {
        sandbox
            .run(&words(&format!("evaluate --predictions p.json {corpus}")))
            .succeeds()
            .stdout
            .clone()
    };
    assert_eq!(
        [scores("set.csv"), scores("set.jsonl")],
        [scores("test.gz"), scores("test.gz")]
    );
    sandbox.write("set.csv", "id,seq,ss\na,MKV,CHC\nb,MKV,CH\n");
    sandbox
        .run(&words("corpus stats set.csv"))
        .fails_with("set.csv, line 3, chain b: 2 labels for 3 residues");
}
