//! The library gives the command's results, and can be followed and stopped.

use std::sync::Mutex;

use psrsm::{EvaluationOptions, Format, Monitor, Predictor, Recipe, Training, Writer};

use crate::harness::repository;
use crate::models::{chain, sandbox, words};

const ALONE: EvaluationOptions = EvaluationOptions {
    homologues: false,
    cross_bins: true,
    training: Vec::new(),
    baseline_training: Vec::new(),
};

/// Records progress, and cancels once it has reached `limit`.
struct Log {
    fractions: Mutex<Vec<f64>>,
    limit: f64,
}

impl Monitor for Log {
    fn progress(&self, fraction: f64) {
        self.fractions.lock().unwrap().push(fraction);
    }

    fn cancelled(&self) -> bool {
        let fractions = self.fractions.lock().unwrap();
        fractions.last().is_some_and(|&last| last >= self.limit)
    }
}

/// Checks that `call` can be stopped, and that its progress otherwise rises to the end.
fn followed<T>(call: impl Fn(&dyn Monitor) -> psrsm::Result<T>) -> T {
    let log = |limit| Log {
        fractions: Mutex::default(),
        limit,
    };
    assert!(call(&log(0.3)).is_err_and(|error| psrsm::is_cancelled(&error)));
    let whole = log(2.0);
    let result = call(&whole).unwrap();
    let fractions = whole.fractions.into_inner().unwrap();
    assert!(
        fractions.is_sorted_by(|a, b| *a <= b + 1e-9),
        "{fractions:?}"
    );
    assert!((fractions.last().unwrap() - 1.0).abs() < 1e-9);
    result
}

#[test]
fn training_resumes_after_a_cancellation_and_gives_the_commands_bytes() {
    let sandbox = sandbox();
    let training = Training {
        embeddings: None,
        corpora: vec![repository("examples/train.jsonl.gz").into()],
        recipe: Recipe {
            members: 4,
            ..Recipe::paper()
        },
        seed: 0,
    };
    let (path, run_dir) = (sandbox.path("own"), sandbox.path("run"));
    followed(|monitor| psrsm::train(&training, &path, Some(&run_dir), monitor));
    assert!(sandbox.read("own") == sandbox.read("model"));
    let error = psrsm::train(&training, sandbox.path("query.pssm"), None, &()).unwrap_err();
    assert!(!psrsm::is_cancelled(&error));
}

#[test]
fn predictions_and_scores_are_the_commands() {
    let sandbox = sandbox();
    sandbox.write("class", crate::class::model());
    let predictor = Predictor::open(sandbox.path("model")).unwrap();
    let predictor = predictor.with_class_model(sandbox.path("class")).unwrap();
    let inputs = ["test.gz", "query.pssm"].map(|name| sandbox.path(name));

    let (chains, _) = predictor.read(&inputs).unwrap();
    let mut writer = Writer::new(Vec::new(), Format::Json);
    for (chain, prediction) in chains.iter().zip(predictor.predict(&chains, &()).unwrap()) {
        writer.write(chain, &prediction).unwrap();
    }
    let command = "predict -m model --class-model class test.gz query.pssm -f json";
    let printed = sandbox.run(&words(command));
    assert!(writer.finish().unwrap() == printed.succeeds().stdout.as_bytes());

    let chains = predictor.read_labelled(&inputs[..1]).unwrap();
    let evaluation = predictor.evaluate(&chains, &ALONE, &()).unwrap();
    let printed = sandbox.run(&words("evaluate -m model test.gz --cross-bins"));
    assert_eq!(evaluation.to_string(), printed.succeeds().stdout);
}

#[test]
fn predicting_and_evaluating_can_be_followed_and_stopped() {
    let sandbox = sandbox();
    let predictor = Predictor::open(sandbox.path("model")).unwrap();
    let chains = [chain("a", 33_000), chain("b", 2_000), chain("c", 50)];
    let predictions = followed(|monitor| predictor.predict(&chains, monitor));
    assert_eq!(predictions.len(), 3);
    let options = EvaluationOptions {
        cross_bins: false,
        ..ALONE
    };
    let evaluation = followed(|monitor| predictor.evaluate(&chains, &options, monitor));
    assert_eq!(evaluation.overall.chains, 3);
}
