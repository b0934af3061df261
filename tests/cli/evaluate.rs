//! `psrsm evaluate` and `psrsm inspect`.

use protein::Chain;
use serde_json::Value;

use crate::harness::Process;
use crate::models::{self, chain, corpus, examples, sandbox, words};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn scores_are_those_of_what_predict_prints() {
    let sandbox = sandbox();
    let predicted = sandbox.run(&words("predict -m model test.gz -f json"));
    let (predicted, mut counts) = (predicted.json(), Vec::new());
    for (index, chain) in examples("test").iter().enumerate() {
        let states = predicted["chains"][index]["ss"].as_str().unwrap().chars();
        let pairs = chain.labels().unwrap().states().zip(states);
        let right: Vec<_> = pairs.filter_map(|(l, s)| Some(l?.letter() == s)).collect();
        let correct = right.iter().filter(|&&right| right).count();
        counts.push((correct as f64, right.len() as f64));
    }
    let residues: f64 = counts.iter().map(|count| count.1).sum();
    let q3 = 100.0 * counts.iter().map(|count| count.0).sum::<f64>() / residues;
    let mean_q3 = counts.iter().map(|(c, n)| 100.0 * c / n).sum::<f64>() / counts.len() as f64;

    let command = words("evaluate -m model test.gz --json --cross-bins");
    let scores = sandbox.run(&command).json();
    assert!(q3 > 50.0 && (number(&scores["q3"]) - q3).abs() < 1e-9);
    assert!((number(&scores["mean_q3"]) - mean_q3).abs() < 1e-9);
    assert_eq!(number(&scores["residues"]), residues);
    assert_eq!(scores["chains"], counts.len());
    assert!((20.0..100.0).contains(&number(&scores["sov99"])));
    let interval = &scores["intervals"]["q3"];
    assert!((number(&interval[0])..number(&interval[1])).contains(&q3));

    let (crossed, bins) = (&scores["cross_bins"], scores["per_bin"].as_array().unwrap());
    for (index, bin) in bins.iter().enumerate() {
        assert_eq!(crossed[index][index], bin["q3"]);
    }
    assert_ne!(crossed[0], crossed[5]);

    let text = sandbox.run(&words("evaluate -m model test.gz --per-chain"));
    let text = &text.succeeds().stdout;
    assert!(text.contains(&format!("{q3:.2}")) && text.contains(examples("test")[0].id()));
}

#[test]
fn chains_need_labels() {
    let sandbox = sandbox();
    let evaluate = |chains| sandbox.run_with_stdin(&words("evaluate -m model - --json"), chains);
    let unknown = chain("unknown", 3).with_labels("???").unwrap();
    let scores = evaluate(corpus(&[unknown.clone(), chain("known", 40)])).json();
    assert!(scores["chains"] == 1 && scores["intervals"].is_null());
    evaluate(corpus(&[unknown])).fails_with("no residue has a label");
    let bare = corpus(&[chain("a", 5)]) + r#"{"id": "b", "seq": "M"}"#;
    evaluate(bare).fails_with("line 2, chain b: has no labels");
}

#[test]
fn a_failing_mmseqs_costs_only_the_homologues() {
    let sandbox = sandbox();
    let evaluate = |flags| {
        let arguments = format!("evaluate -m model test.gz {flags}");
        let script = "echo '<no room>' >&2; exit 1";
        Process::start(&mut sandbox.command_with_tool(&words(&arguments), "mmseqs", script)).wait()
    };
    let mut scores = evaluate("--json").logs("homologues were not").json();
    let overlap = scores["overlap"].as_object_mut().unwrap();
    let error = overlap.remove("mmseqs_error").unwrap();
    assert!(error.as_str().unwrap().contains("<no room>"));
    assert_eq!(scores, evaluate("--json --no-homologues").json());

    let text = evaluate("--report page");
    assert!(text.succeeds().stdout.contains("not checked (mmseqs fail"));
    let page = String::from_utf8(sandbox.read("page")).unwrap();
    assert!(page.contains("&lt;no room&gt;"));
}

#[test]
fn eight_states_and_disorder_are_scored_as_predict_prints_them() {
    let sandbox = sandbox();
    let with_resolved = |name| {
        let add = |chain: Chain| {
            let resolved = (0..chain.len()).map(|at| at >= 4).collect();
            chain.with_resolved(resolved).unwrap()
        };
        Vec::from_iter(examples(name).into_iter().map(add))
    };
    let mut test = with_resolved("test");
    sandbox.write("train", corpus(&with_resolved("train")));
    let recipe = "members = 1\nbins = []\nsamples = 1500\ntargets = ['ss8', 'disorder']\n";
    sandbox.write("recipe", recipe);
    (sandbox.run(&words("train train --recipe recipe -o model"))).succeeds();
    // It counts for Q3 alone.
    test.push(chain("plain", 9).with_labels("CHHHHCEEC").unwrap());
    sandbox.write("test", corpus(&test));

    let predicted = sandbox.run(&words("predict -m model test -f json")).json();
    let (mut right, mut cells) = (Vec::new(), [[0.0f64; 2]; 2]);
    for (index, chain) in test[..test.len() - 1].iter().enumerate() {
        let own = &predicted["chains"][index];
        let labels = chain.labels().unwrap().as_str().replace('P', "C");
        let pairs = labels.chars().zip(own["ss8"].as_str().unwrap().chars());
        right.extend(pairs.filter(|pair| pair.0 != '?').map(|(l, p)| l == p));
        for (at, p) in own["p_disorder"].as_array().unwrap().iter().enumerate() {
            cells[usize::from(at < 4)][usize::from(number(p) > 0.5)] += 1.0;
        }
    }
    let q8 = 100.0 * right.iter().filter(|&&is| is).count() as f64 / right.len() as f64;
    let [[a, b], [c, d]] = cells;
    let mcc = (a * d - b * c) / ((a + b) * (c + d) * (a + c) * (b + d)).sqrt();

    let command = words("evaluate -m model test --json --report page");
    let scores = sandbox.run(&command).json();
    for (key, expected) in [("q8", q8), ("disorder_mcc", mcc)] {
        assert!((number(&scores[key]) - expected).abs() < 1e-9, "{key}");
        let interval = &scores["intervals"][key];
        assert!((number(&interval[0])..=number(&interval[1])).contains(&expected));
        let without = &scores["overlap"]["near_identical"]["without"];
        assert_eq!(without[key], scores[key]);
    }
    let text = sandbox.run(&words("evaluate -m model test")).stdout;
    assert!(text.contains(&format!("{q8:.2}  (95%")) && text.contains(&format!("{mcc:.3}  (95%")));
    let page = String::from_utf8(sandbox.read("page")).unwrap();
    assert!(page.contains(&format!(">{q8:.1}<")) && page.contains(&format!(">{mcc:.2}<")));
}

#[test]
fn a_shared_model_scores_the_same_and_needs_its_corpus_to_know_overlap() {
    let sandbox = sandbox();
    let share = sandbox.run(&words("share model -o shared"));
    share.succeeds().logs("overlapping windows of 13");
    let training = examples("train");
    let holds = |name| String::from_utf8_lossy(&sandbox.read(name)).contains(training[0].seq());
    assert!(holds("model") && !holds("shared"));
    sandbox.write("train", corpus(&training));
    sandbox.write("seen", corpus(&training[..2]));
    let evaluate = |flags| sandbox.run(&words(&format!("evaluate test.gz seen -m {flags}")));

    let mut expected = evaluate("model --json").json();
    assert_eq!(expected["overlap"]["near_identical"]["chains"], 2);
    let told = evaluate("shared --json --training train");
    assert!(told.json() == expected && !told.stderr.contains("was trained on"));
    evaluate("shared --training seen").logs("has 2 chains, but");
    expected["overlap"] = Value::Null;
    assert_eq!(evaluate("shared --json").json(), expected);
    assert!(evaluate("shared --report page").stdout.contains("unknown"));
    let page = String::from_utf8(sandbox.read("page")).unwrap();
    assert!(page.contains("Overlap is unknown"));
}

#[test]
fn a_chain_given_twice_counts_once() {
    let sandbox = sandbox();
    let evaluate = |corpora| sandbox.run(&words(&format!("evaluate -m model --json {corpora}")));
    assert_eq!(
        evaluate("test.gz test.gz").json(),
        evaluate("test.gz").json()
    );
}

#[test]
fn the_report_stands_alone_and_keeps_ids_as_text() {
    let sandbox = sandbox();
    let seen = examples("train").remove(0).with_id("<u>").unwrap();
    let chains = [chain("<script>x</script>", 30), chain("long", 1500), seen];
    sandbox.write("<i>", corpus(&chains));
    let command = words("evaluate -m model <i> --json --report report.html");
    let q3 = number(&sandbox.run(&command).json()["q3"]);
    let page = String::from_utf8(sandbox.read("report.html")).unwrap();
    for wanted in [&format!(">{q3:.1}<"), "&lt;script&gt;", "Overlap with"] {
        assert!(page.contains(wanted), "{wanted}");
    }
    assert!(page.contains("&lt;u&gt;<td>identical"));
    for unwanted in [
        "<script",
        "<i>",
        "<u>",
        "src=",
        "href=\"http",
        "url(",
        "NaN",
    ] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn inspect_lists_the_members_and_gives_a_recipe_that_remakes_the_model() {
    let sandbox = sandbox();
    let description = sandbox.run(&words("inspect model --json")).json();
    let members = description["members"].as_array().unwrap();
    assert_eq!(members.len(), 6 * 4);
    for (index, member) in members.iter().enumerate() {
        assert_eq!(member["bin"], index / 4);
        assert_eq!(member["features"].as_array().unwrap().len(), 160);
        assert!((1.0..=number(&member["samples"])).contains(&number(&member["support_vectors"])));
        assert!(number(&member["gap"]) <= 1e-3);
    }
    let text = sandbox.run(&words("inspect model"));
    let corpus = description["corpus"]["hash"].as_str().unwrap();
    assert!(text.succeeds().stdout.contains(corpus));

    let recipe = sandbox.run(&words("inspect model --recipe"));
    sandbox.write("recipe.toml", &recipe.succeeds().stdout);
    let path = sandbox.path("recipe.toml");
    assert!(models::train(&["--recipe", path.to_str().unwrap()]) == sandbox.read("model"));
}
