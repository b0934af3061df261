//! The models that come with psrsm.

use crate::harness::{Process, Sandbox, repository};
use crate::models::examples;

#[test]
fn each_is_its_recipes_model_without_its_chains() {
    for (builtin, recipe) in psrsm::Builtin::ALL.into_iter().zip(["esm", "esm-large"]) {
        let about = Sandbox::new()
            .run(&["inspect", "--json", "--builtin", builtin.name()])
            .json();
        assert!(about["bytes"].as_u64().unwrap() <= 3_000_000);
        let recipe = psrsm::Recipe::load(recipe).unwrap();
        assert_eq!(about["recipe"], serde_json::to_value(recipe).unwrap());
        assert!(
            builtin
                .open()
                .unwrap()
                .model
                .training_chains()
                .unwrap()
                .is_empty()
        );
    }
}

#[test]
fn without_the_hub_it_says_where_its_weights_could_come_from() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["predict", &repository("examples/test.fasta")]);
    command.envs([
        ("HF_HUB_OFFLINE", "1"),
        ("HF_HUB_CACHE", "hub"),
        ("PSRSM_WEIGHTS", ""),
    ]);
    Process::start(&mut command)
        .wait()
        .fails_with("set PSRSM_WEIGHTS");
}

#[test]
#[ignore = "downloads ESM-2 150M"]
fn it_predicts_ubiquitin_from_its_sequence() {
    let sandbox = Sandbox::new();
    let chain = examples("test")
        .into_iter()
        .find(|chain| chain.id() == "1UBI_A")
        .unwrap();
    sandbox.write("ubiquitin.txt", chain.seq());
    let answer = sandbox
        .run(&["predict", "ubiquitin.txt", "-f", "json"])
        .json();
    let answer = &answer["chains"][0];
    let [three, eight] =
        ["ss", "ss8"].map(|key| protein::Labels::new(answer[key].as_str().unwrap()).unwrap());
    assert!(three.states().eq(eight.states()));
    let right = three
        .states()
        .zip(chain.labels().unwrap().states())
        .filter(|(a, b)| a == b);
    assert!(right.count() > 60, "{answer}");
    // Its last glycines wave about, and its helix does not.
    let disorder = |residue: usize| answer["p_disorder"][residue].as_f64().unwrap();
    assert!(disorder(75) > 0.3 && disorder(28) < 0.05, "{answer}");
    assert_eq!(answer["class"], "alpha+beta");
}
