//! Training and cross-validation.

use serde_json::Value;

use super::{example_rows, example_table, model, search, train};
use crate::harness::Sandbox;
use crate::models::words;

#[test]
fn a_seed_gives_the_same_bytes_on_any_threads_and_instruction_set() {
    assert!(train("--threads 3", example_table()) == model());
    assert!(train("--seed 1", example_table()) != model());

    let sandbox = Sandbox::new();
    let first = search(&sandbox, "cv --json --threads 3", example_table());
    let command = format!("class cv table --json --threads 1 {}", super::QUICK);
    let second = sandbox
        .command(&words(&command))
        .env("PSRSM_ISA", "scalar")
        .output();
    assert!(first.succeeds().stdout.as_bytes() == second.unwrap().stdout);
}

#[test]
fn the_defaults_are_the_papers() {
    let sandbox = Sandbox::new();
    sandbox.write("table", example_table());
    let trained = sandbox.run(&words("class train table -o class --generations 2 --json"));
    let (trained, inspected) = (trained.json(), sandbox.run(&words("inspect class --json")));
    assert_eq!(trained, inspected.json());
    let settings = ["population", "parents", "mutants", "mutation_rate", "folds"];
    let settings = settings.map(|name| trained["settings"][name].as_f64().unwrap());
    assert_eq!(settings, [200.0, 160.0, 40.0, 0.05, 10.0]);
    assert_eq!(
        trained["search"]["generations"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn the_papers_protocol_reports_the_fitness_of_training() {
    let sandbox = Sandbox::new();
    let trained = search(&sandbox, "train -o class --json", example_table()).json();
    let cv = search(&sandbox, "cv --json", example_table()).json();
    assert_eq!(cv["paper_protocol"], trained["search"]["fitness"]);

    let chains = cv["chains"].as_array().unwrap();
    for protocol in ["nested", "unweighted", "paper_protocol"] {
        let right = chains.iter().filter(|c| c[protocol] == c["class"]).count();
        assert_eq!(cv[protocol], 100.0 * right as f64 / chains.len() as f64);
        assert_eq!(cv["scores"][protocol]["correct"], right);
        assert!(2 * right > chains.len(), "{protocol} gets {right}");
    }
}

#[test]
fn no_generations_give_the_unweighted_svm() {
    let sandbox = Sandbox::new();
    sandbox.write("table", example_table());
    let cv = sandbox
        .run(&words("class cv table --generations 0 --json"))
        .json();
    assert_eq!(cv["search"]["weights"], Value::from(vec![1.0; 16]));
    assert_eq!(cv["scores"]["nested"], cv["scores"]["unweighted"]);
}

#[test]
fn a_nested_search_does_not_see_its_fold() {
    let cv = |spoil: bool| -> Value {
        let mut table = String::from("id,class,ss,part\n");
        for (row, [id, class, states]) in example_rows().iter().enumerate() {
            // Wrong classes, and features outside the others' range.
            table += &match (row % 4, spoil && row % 8 == 0) {
                (fold, true) => format!("{id},b,{},{fold}\n", "HE".repeat(row + 1)),
                (fold, false) => format!("{id},{class},{states},{fold}\n"),
            };
        }
        let sandbox = Sandbox::new();
        sandbox.write("table", table);
        let command = "class cv table --fold-column part --population 10 --generations 3 --json";
        sandbox.run(&words(command)).json()
    };
    let (clean, spoilt) = (cv(false), cv(true));
    assert_eq!(clean["nested_searches"][0], spoilt["nested_searches"][0]);
    assert_ne!(clean["nested_searches"][1], spoilt["nested_searches"][1]);
    for [id, ..] in example_rows().iter().skip(4).step_by(8) {
        let [clean, spoilt] = [&clean, &spoilt].map(|cv| {
            let mut chains = cv["chains"].as_array().unwrap().iter();
            let chain = chains.find(|chain| chain["id"] == **id).unwrap();
            [&chain["nested"], &chain["unweighted"]]
        });
        assert_eq!(clean, spoilt);
    }
}

#[test]
fn the_text_leads_with_the_nested_figure_and_the_reports_plot_the_search() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>.tsv", example_table());
    let run = |command| sandbox.run(&words(&format!("class {command} <b>.tsv {}", super::QUICK)));
    let text = run("cv --report cv.html").succeeds().stdout.clone();
    let places = [
        "\nNested ",
        "\nUnweighted SVM ",
        "\nPaper's protocol ",
        "McNemar",
    ];
    assert!(places.map(|title| text.find(title).unwrap()).is_sorted());
    run("train -o class --target 10 --report train.html").succeeds();
    for page in ["cv.html", "train.html"] {
        let page = String::from_utf8(sandbox.read(page)).unwrap();
        assert!(page.contains("<h1>&lt;b&gt;.tsv") && !page.contains("NaN"));
        assert_eq!(page.matches("<svg").count(), 2);
    }
}

#[test]
fn bad_settings_and_paths_are_refused_before_the_search() {
    let sandbox = Sandbox::new();
    sandbox.write("table", example_table());
    for (flags, cause) in [
        (
            "-o class --folds 2",
            "--folds is 2; it must be between 3 and 100",
        ),
        ("-o class --parents 200", "between 2 and 199"),
        ("-o class --mutation-rate 5", "between 0 and 1"),
        ("-o class --target 0.9", "--target is 0.9"),
        ("-o class -C 1,0", "C is 0"),
        ("-o table", "table is an input"),
        ("-o class --report class", "another output"),
        ("-o missing/class", "missing/class"),
        ("-o class --report missing/page", "missing/page"),
    ] {
        sandbox
            .run(&words(&format!("class train table {flags}")))
            .fails_with(cause);
    }
    assert!(!sandbox.path("class").exists());
}
