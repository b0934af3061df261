//! Scoring a model or files of predictions, alone or against a baseline.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use base::Monitor;
use pipeline::prediction::{Evaluation, EvaluationOptions, Predictor, read_labelled};
use protein::{Chain, Embeddings};

use crate::Builtin;

/// What is scored.
#[derive(Clone)]
pub enum Contender {
    /// It predicts the chains now.
    Model(Predictor),
    /// Files and folders that any program wrote.
    Predictions(Vec<PathBuf>),
}

impl Contender {
    /// A model file, a built-in model's name if no file has it, or else predictions.
    pub fn open(path: &Path) -> Result<Self> {
        if let Some(builtin) = Builtin::unless_file(path) {
            return Ok(Self::Model(builtin.open()?));
        }
        // A pipe can be read only once, and so holds predictions.
        let mut magic = [0; 5];
        if path.is_file() {
            let _ = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic));
        }
        Ok(match &magic {
            b"PSRSM" => Self::Model(Predictor::open(path)?),
            _ => Self::Predictions(vec![path.into()]),
        })
    }

    /// The page of its evaluation on these corpora, as `psrsm evaluate --report` writes it.
    pub fn report(&self, evaluation: &Evaluation, corpora: &[PathBuf]) -> String {
        let names = corpora
            .iter()
            .filter_map(|path| Some(path.file_name()?.to_string_lossy()));
        let model = self.predictor().map(|own| &*own.model);
        render::report(evaluation, model, &Vec::from_iter(names).join(", "))
    }

    fn predictor(&self) -> Option<&Predictor> {
        match self {
            Self::Model(predictor) => Some(predictor),
            Self::Predictions(_) => None,
        }
    }

    fn reads_embeddings(&self) -> bool {
        self.predictor().is_some_and(Predictor::reads_embeddings)
    }

    fn score(
        &self,
        corpora: &[PathBuf],
        chains: &[Chain],
        options: &EvaluationOptions,
        monitor: &dyn Monitor,
    ) -> Result<Evaluation> {
        match self {
            Self::Model(predictor) => predictor.evaluate(chains, options, monitor),
            Self::Predictions(paths) => Evaluation::of_files(paths, corpora, chains, options),
        }
    }
}

/// Scores the first contender on the pooled corpora, and gives its paired difference from any baseline.
/// `embeddings` go to whichever of the two reads such. Overlap with training is logged too.
pub fn evaluate(
    contender: &Contender,
    baseline: Option<&Contender>,
    corpora: &[impl AsRef<Path>],
    embeddings: Option<Arc<dyn Embeddings>>,
    options: &EvaluationOptions,
    monitor: &dyn Monitor,
) -> Result<Evaluation> {
    let mut sides = Vec::from_iter([contender].into_iter().chain(baseline).cloned());
    if let Some(embeddings) = embeddings {
        let wanted = sides.iter().any(Contender::reads_embeddings);
        ensure!(
            wanted,
            "only a model trained by the recipe `embeddings` reads {}",
            embeddings.name()
        );
        for side in sides.iter_mut().filter(|side| side.reads_embeddings()) {
            if let Contender::Model(own) = side {
                *own = own.clone().with_embeddings(embeddings.clone())?;
            }
        }
    }
    let models = || sides.iter().filter_map(Contender::predictor);
    let corpora = Vec::from_iter(corpora.iter().map(|own| own.as_ref().to_owned()));
    let chains = read_labelled(&corpora, |chain| {
        models().try_for_each(|own| own.model.input(chain).map(drop))
    })?;
    let part = |side: usize| base::progress::Part::of(monitor, side..side + 1, sides.len());
    let evaluation = sides[0].score(&corpora, &chains, options, &part(0))?;
    warn_of_overlap(&evaluation, "training; quote the scores without them");
    let Some(baseline) = sides.get(1) else {
        return Ok(evaluation);
    };
    let options = EvaluationOptions {
        homologues: options.homologues,
        training: options.baseline_training.clone(),
        ..Default::default()
    };
    let baseline = baseline.score(&corpora, &chains, &options, &part(1))?;
    warn_of_overlap(&baseline, "the baseline's training, which flatters it");
    evaluation.against(&baseline)
}

fn warn_of_overlap(evaluation: &Evaluation, with: &str) {
    let Some(overlap) = &evaluation.overlap else {
        return;
    };
    if let Some(error) = &overlap.mmseqs_error {
        tracing::warn!("the scores are complete, but homologues were not checked: {error}");
    }
    let (related, all) = (overlap.relatives.len(), evaluation.overall.chains);
    if related > 0 {
        tracing::warn!("{related} of {all} test chains overlap with {with}");
    }
}
