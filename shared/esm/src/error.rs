use std::path::PathBuf;

/// Why the language model could not be found, read or run.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot get {name} from the Hugging Face hub: {cause}; without the hub, set PSRSM_WEIGHTS \
         to a folder with its config.json and model.safetensors"
    )]
    Unavailable { name: String, cause: String },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("the language model has layers 1 to {layers}, so it cannot give layers {asked:?}")]
    Layers { asked: Vec<usize>, layers: usize },
    #[error("damaged {0}")]
    Damaged(&'static str),
    #[error("the language model's output is not finite; its weights are damaged")]
    NotFinite,
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Kernel(#[from] simd::Error),
}
