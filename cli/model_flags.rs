//! The flags that name a model, shared by `predict` and `evaluate`.

use std::path::PathBuf;
use std::sync::Arc;

use crate::{Builtin, Embeddings, Predictor};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
pub struct ModelFlags {
    /// A model from `psrsm train` [default: the built-in one, which needs only sequences]
    #[arg(short, long)]
    pub model: Option<PathBuf>,
    /// Which built-in model: large is more accurate, and three to four times slower [default: base]
    #[arg(long, conflicts_with = "model", ignore_case = true, value_parser = builtins())]
    builtin: Option<Builtin>,
    /// Each chain's vectors, for a model that was trained on such: a folder of ID.npy, an .npz or a .safetensors
    #[arg(long, value_name = "PATH")]
    embeddings: Option<PathBuf>,
}

pub fn builtins() -> impl TypedValueParser<Value = Builtin> {
    PossibleValuesParser::new(Builtin::ALL.map(Builtin::name)).try_map(|name| name.parse())
}

/// The model in the file, or else a built-in one.
pub fn open(file: Option<&PathBuf>, builtin: Option<Builtin>) -> Result<Predictor> {
    file.map_or_else(|| builtin.unwrap_or_default().open(), Predictor::open)
}

impl ModelFlags {
    /// The files that no output may replace.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.model.iter().chain(&self.embeddings)
    }

    pub fn embeddings(&self) -> protein::Result<Option<Arc<dyn Embeddings>>> {
        self.embeddings
            .as_deref()
            .map(corpus::embeddings::open)
            .transpose()
    }

    /// Without the embeddings.
    pub fn open(&self) -> Result<Predictor> {
        open(self.model.as_ref(), self.builtin)
    }
}
