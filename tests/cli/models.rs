//! Small models and chains for the tests of everything that reads a model.

use std::sync::LazyLock;

use ndarray::Array2;
use protein::Chain;

use crate::harness::{Sandbox, repository};

/// A sandbox with `model`, trained on the example corpus, and `test.gz` and `query.pssm` to predict.
pub fn sandbox() -> Sandbox {
    static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| train(&["--members", "4"]));
    let sandbox = Sandbox::new();
    sandbox.write("model", &*MODEL);
    for (name, example) in [("test.gz", "test.jsonl.gz"), ("query.pssm", "1UBI_A.pssm")] {
        let example = repository(&format!("examples/{example}"));
        std::fs::copy(example, sandbox.path(name)).unwrap();
    }
    sandbox
}

pub fn train(flags: &[&str]) -> Vec<u8> {
    let (sandbox, corpus) = (Sandbox::new(), repository("examples/train.jsonl.gz"));
    let args = [&["train", &corpus, "-o", "model"], flags].concat();
    sandbox.run(&args).succeeds();
    sandbox.read("model")
}

pub fn examples(name: &str) -> Vec<Chain> {
    let path = repository(&format!("examples/{name}.jsonl.gz"));
    protein::corpus::read(path.as_ref()).unwrap()
}

/// A real chain, cut or repeated to `length` residues.
pub fn chain(id: &str, length: usize) -> Chain {
    let source = examples("test").remove(0);
    let repeat = |text: &str| text.bytes().cycle().take(length).collect::<Vec<_>>();
    let pssm = source.pssm().unwrap();
    let pssm = Array2::from_shape_fn((length, 20), |(row, aa)| pssm[[row % source.len(), aa]]);
    let chain = Chain::new(id, repeat(source.seq())).unwrap();
    let labels = repeat(source.labels().unwrap().as_str());
    chain.with_labels(labels).unwrap().with_pssm(pssm).unwrap()
}

pub fn corpus(chains: &[Chain]) -> String {
    let line = |chain| serde_json::to_string(chain).unwrap() + "\n";
    chains.iter().map(line).collect()
}

/// `psrsm COMMAND`, where no argument holds a space.
pub fn words(command: &str) -> Vec<&str> {
    command.split(' ').collect()
}
