//! Reading a model as Hugging Face's `transformers` saves it.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use simd::Isa;
use simd::dense::Linear;

use crate::pointwise::EPSILON;
use crate::weights::{HEADER, Part, parts};
use crate::{Error, Shape, Weights};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TENSORS: &str = "model.safetensors";

/// A model's two files.
pub struct Checkpoint {
    shape: Shape,
    path: PathBuf,
    tensors: Mmap,
}

#[derive(Deserialize)]
struct Config {
    #[serde(flatten)]
    shape: Shape,
    position_embedding_type: String,
    emb_layer_norm_before: Option<bool>,
    token_dropout: bool,
    layer_norm_eps: f32,
}

fn fault(path: &Path, cause: impl Display) -> Error {
    Error::File {
        path: path.into(),
        cause: cause.to_string(),
    }
}

impl Checkpoint {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(CONFIG);
        let foreign = |cause: &dyn Display| fault(&path, format!("not an ESM-2 model: {cause}"));
        let text = fs::read(&path).map_err(|error| fault(&path, error))?;
        let config: Config = serde_json::from_slice(&text).map_err(|error| foreign(&error))?;
        let is_esm2 = config.position_embedding_type == "rotary"
            && config.emb_layer_norm_before != Some(true)
            && config.token_dropout
            && config.layer_norm_eps == EPSILON;
        if !is_esm2 || !config.shape.is_supported() {
            return Err(foreign(&"it has another architecture"));
        }
        let path = folder.join(TENSORS);
        #[allow(unsafe_code, reason = "the file is gigabytes, and is only read")]
        // SAFETY: the hub's clients replace a file by renaming, and never write into one.
        let tensors = File::open(&path).and_then(|file| unsafe { Mmap::map(&file) });
        Ok(Self {
            shape: config.shape,
            tensors: tensors.map_err(|error| fault(&path, error))?,
            path,
        })
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The file of tensors.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// That file's BLAKE3 hash, as `b3sum` prints it. Its tensors' shapes fix the model's.
    pub fn hash(&self) -> [u8; 32] {
        blake3::hash(&self.tensors).into()
    }

    /// Rounds the weights to 16 bits, on the current rayon pool.
    pub fn load(&self) -> Result<Weights, Error> {
        let isa = Isa::current()?;
        let file = SafeTensors::deserialize(&self.tensors)
            .map_err(|error| fault(&self.path, format!("damaged or cut short: {error}")))?;
        let parts = parts(self.shape);
        // Every tensor is found before anything is allocated on the word of the configuration.
        let sources = parts.iter().map(|part| match part {
            Part::Floats(name, shape) => Ok((self.tensor(&file, name, shape)?, None)),
            &Part::Linear {
                ref name,
                inputs,
                outputs,
            } => Ok((
                self.tensor(&file, &format!("{name}.weight"), &[outputs, inputs])?,
                Some(self.tensor(&file, &format!("{name}.bias"), &[outputs])?),
            )),
        });
        let sources = sources.collect::<Result<Vec<_>, Error>>()?;

        let mut words = vec![0; HEADER + parts.iter().map(Part::words).sum::<usize>()];
        let mut rest = &mut words[HEADER..];
        for (part, (values, biases)) in parts.iter().zip(sources) {
            let packed = (rest.split_off_mut(..part.words())).expect("the sizes were added up");
            if let Some(biases) = biases {
                let biases: Vec<_> = biases.iter().map(|&b| f32::from_le_bytes(b)).collect();
                Linear::pack(isa, values, &biases, packed);
            } else {
                (packed.iter_mut().zip(values)).for_each(|(to, &v)| *to = u32::from_le_bytes(v));
            }
        }
        Ok(Weights::new(self.shape, words))
    }

    fn tensor<'a>(
        &self,
        file: &SafeTensors<'a>,
        name: &str,
        shape: &[usize],
    ) -> Result<&'a [[u8; 4]], Error> {
        let name = format!("esm.{name}");
        let tensor = file.tensor(&name).map_err(|e| fault(&self.path, e))?;
        if (tensor.dtype(), tensor.shape()) != (Dtype::F32, shape) {
            let found = format!("{} {:?}", tensor.dtype(), tensor.shape());
            let cause = format!("`{name}` is {found}, and {CONFIG} calls for F32 {shape:?}");
            return Err(fault(&self.path, cause));
        }
        Ok(tensor.data().as_chunks().0)
    }
}
