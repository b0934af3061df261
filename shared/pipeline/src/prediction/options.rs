//! What an evaluation adds to the scores.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ensemble::TrainingChain;
use protein::Chain;

use crate::training_set::read_chains;

#[derive(Clone, Debug)]
pub struct EvaluationOptions {
    /// Look for homologues of the training chains, if MMseqs2 is on the `PATH`. On by default.
    pub homologues: bool,
    /// Score every bin's members on every bin's chains.
    pub cross_bins: bool,
    /// The corpora that were trained on, for a shared model or another program's predictions.
    pub training: Vec<PathBuf>,
    /// The same for a baseline.
    pub baseline_training: Vec<PathBuf>,
}

impl Default for EvaluationOptions {
    fn default() -> Self {
        Self {
            homologues: true,
            cross_bins: false,
            training: Vec::new(),
            baseline_training: Vec::new(),
        }
    }
}

impl EvaluationOptions {
    pub(super) fn training_chains(&self) -> Result<Vec<TrainingChain>> {
        let mut chains = Vec::new();
        read_chains(&self.training, &(), &mut |chain| {
            let (id, seq) = (chain.id().into(), chain.seq().into());
            chains.push(TrainingChain { id, seq });
            Ok(())
        })?;
        // A model's own order, which decides between equally close relatives.
        chains.sort();
        Ok(chains)
    }
}

/// Reads corpora whose every chain must have labels, and pass `check`. A chain that is given twice
/// counts once.
pub fn read_labelled(
    corpora: &[impl AsRef<Path>],
    check: impl Fn(&Chain) -> protein::Result<()>,
) -> Result<Vec<Chain>> {
    let (paths, mut chains) = (
        Vec::from_iter(corpora.iter().map(|own| own.as_ref().into())),
        Vec::new(),
    );
    read_chains(&paths, &(), &mut |chain| {
        chain.require_labels()?;
        check(&chain).map(|()| chains.push(chain))
    })?;
    Ok(chains)
}
