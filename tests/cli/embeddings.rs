//! Channels that are projected from a user's embeddings, or from a stretch of the profile.

use protein::Chain;
use safetensors::{Dtype, tensor::TensorView};

use crate::harness::{Outcome, Sandbox};
use crate::models::{corpus, examples, words};

const WIDTH: usize = 4;
const RECIPE: &str = "samples = 500
features = 8
targets = []
[channels]
count = 4
networks = 2
hidden = 16
dilations = [1, 2]
epochs = 20
dropout = 0.0
";

/// Each residue's vector tells the state of the next, so only a convolution can use it.
fn vectors(chain: &Chain, width: usize) -> Vec<u8> {
    let states = chain.labels().unwrap().states().skip(1).chain([None]);
    let row = |state: Option<protein::State>| {
        (0..width).map(move |at| f32::from(state.is_some_and(|own| own.index() == at)))
    };
    states.flat_map(row).flat_map(f32::to_le_bytes).collect()
}

fn npy(shape: &str, values: &[u8]) -> Vec<u8> {
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}")
    );
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), values].concat()
}

fn untrained(source: &str) -> Sandbox {
    let (sandbox, mut tensors) = (Sandbox::new(), Vec::new());
    sandbox.write("recipe.toml", format!("base = '{source}'\n{RECIPE}"));
    for name in ["train", "test"] {
        let chains = Vec::from_iter(examples(name).into_iter().take(40));
        sandbox.write(name, corpus(&chains));
        tensors.extend(
            chains
                .into_iter()
                .map(|chain| (vectors(&chain, WIDTH), chain)),
        );
    }
    for (values, chain) in &tensors {
        sandbox.write(
            &format!("npy/{}.npy", chain.id()),
            npy(&format!("{}, {WIDTH}", chain.len()), values),
        );
    }
    let views = (tensors.iter()).map(|(values, own)| {
        (
            own.id(),
            TensorView::new(Dtype::F32, vec![1, own.len(), WIDTH], values).unwrap(),
        )
    });
    sandbox.write(
        "all.safetensors",
        safetensors::serialize(views, None).unwrap(),
    );
    sandbox
}

fn run(sandbox: &Sandbox, command: &str) -> Outcome {
    sandbox.run(&words(command))
}

#[test]
fn every_container_and_executor_gives_one_model_which_learns() {
    let sandbox = untrained("embeddings");
    let flags = "train --recipe recipe.toml --embeddings";
    run(&sandbox, &format!("train {flags} npy -o model")).succeeds();
    run(&sandbox, "verify model train --embeddings all.safetensors").succeeds();
    let tasks = run(
        &sandbox,
        &format!("plan {flags} npy --run-dir array --json"),
    )
    .json()["tasks"]
        .clone();
    (0..tasks.as_u64().unwrap())
        .for_each(|task| _ = run(&sandbox, &format!("task array {task}")).succeeds());
    run(&sandbox, "assemble array -o assembled").succeeds();
    assert!(sandbox.read("assembled") == sandbox.read("model"));

    let scores = run(&sandbox, "evaluate -m model test --embeddings npy --json").json();
    assert!(scores["q3"].as_f64().unwrap() > 97.0, "{}", scores["q3"]);
    let tuned = run(
        &sandbox,
        &format!("tune {flags} npy --valid test -t 1 -o best.toml --run-dir model.run --json"),
    );
    assert_eq!(tuned.json()["candidates"][0]["q3"], scores["q3"]);
    let predict = |more| {
        run(
            &sandbox,
            &format!("predict -m model test --embeddings {more}"),
        )
        .succeeds()
        .stdout
        .clone()
    };
    assert_eq!(predict("npy"), predict("all.safetensors --workers 1"));

    let (chain, predict) = (
        examples("test").remove(0),
        "predict -m model test --embeddings npy",
    );
    let twins = [chain.seq().to_owned(), chain.seq().chars().rev().collect()]
        .map(|seq| format!("{},{seq},{}\n", chain.id(), "C".repeat(chain.len())));
    sandbox.write("twins.csv", format!("id,seq,ss\n{}", twins.concat()));
    run(&sandbox, "evaluate -m model twins.csv --embeddings npy")
        .fails_with("another sequence has this id");
    let (file, length) = (format!("npy/{}.npy", chain.id()), chain.len());
    let mut nan = vectors(&chain, WIDTH);
    nan[16..20].copy_from_slice(&f32::NAN.to_le_bytes());
    for (content, cause) in [
        (
            npy(&format!("{}, 4", length + 2), &vec![0; 16 * (length + 2)]),
            "start and end tokens",
        ),
        (
            npy(&format!("{length}, 5"), &vectors(&chain, 5)),
            "have 5 values, but the training chains' have 4",
        ),
        (npy("4,", &[0; 16]), "one vector for a whole protein"),
        (npy(&format!("{length}, 4"), &nan), "residue 2 holds NaN"),
        (npy("99999999999, 99999999999", &[]), "chain"),
        (b"text".into(), "npy, chain"),
    ] {
        sandbox.write(&file, content);
        assert_eq!(
            run(&sandbox, predict)
                .fails_with(cause)
                .logs(chain.id())
                .stdout,
            ""
        );
    }
    std::fs::remove_file(sandbox.path(file)).unwrap();
    run(&sandbox, predict).fails_with("no array with this chain's id");
    run(&sandbox, "predict -m model test").fails_with("--embeddings");
    run(&sandbox, "serve -m model --listen 127.0.0.1:0").fails_with("use `psrsm predict`");
    run(
        &sandbox,
        "train train --recipe paper --embeddings npy -o other",
    )
    .fails_with("only the recipe `embeddings`");
}

#[test]
fn the_profile_recipe_learns_from_pssms_and_its_bytes_are_pinned() {
    let sandbox = untrained("profile");
    run(&sandbox, "train train --recipe recipe.toml -o model").succeeds();
    let scores = run(&sandbox, "evaluate -m model test --json").json();
    assert!(scores["q3"].as_f64().unwrap() > 55.0, "{}", scores["q3"]);
    sandbox.write("bare.fasta", ">a\nMKVLAW\n");
    run(&sandbox, "predict -m model bare.fasta").fails_with("has no profile");
    let checksum = run(&sandbox, "inspect model --json").json()["checksum"].clone();
    assert_eq!(
        checksum, "07b3d94c4c77a89821fff9613911517e14efc6084ea38e678000c2e69629c3e3",
        "a change of the projection needs a new version of its task"
    );
}
