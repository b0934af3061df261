//! Reading a model as Hugging Face's `transformers` saves it.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base::Digest;
use memmap2::{Mmap, UncheckedAdvice};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use simd::Isa;
use simd::dense::Linear;

use crate::cache::{Cache, stamp};
use crate::centres::centres;
use crate::pointwise::EPSILON;
use crate::weights::{FREQUENCIES, HEADER, Part, parts, words};
use crate::{Error, Precision, Shape, VERSION, Weights};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TENSORS: &str = "model.safetensors";

/// A smaller file is read faster than it is looked up.
const WORTH_CACHING: usize = 1 << 20;

/// A model's two files.
pub struct Checkpoint {
    shape: Shape,
    path: PathBuf,
    tensors: Mmap,
    /// Tells this state of the file of tensors from every other.
    stamp: String,
    pub(crate) cache: Option<Cache>,
    /// Once the file has been read through.
    hash: OnceLock<[u8; 32]>,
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
        let map = |file: File| Ok((stamp(&file.metadata()?), unsafe { Mmap::map(&file) }?));
        let (stamp, tensors) = (File::open(&path).and_then(map)).map_err(|e| fault(&path, e))?;
        Ok(Self {
            shape: config.shape,
            cache: Cache::from_env().filter(|_| tensors.len() >= WORTH_CACHING),
            tensors,
            stamp,
            path,
            hash: OnceLock::new(),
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
        self.remembered_hash().unwrap_or_else(|| self.read_hash())
    }

    /// The weights of the file that [`hash`](Self::hash) names, rounded on the current rayon pool.
    /// 8-bit ones come from the cache after their first use.
    pub fn weights(&self, precision: Precision) -> Result<Weights, Error> {
        let Some(cache) = &self.cache else {
            return self.round(precision);
        };
        let hash = self.hash();
        let (name, source) = (
            format!("{}.weights", Digest(hash)),
            format!("version {VERSION}"),
        );
        let is_cached = precision == Precision::Eight;
        if is_cached
            && let Some(Ok(weights)) = cache.get(&name, &source).map(Weights::from_bytes)
            && (weights.shape(), weights.precision()) == (self.shape, precision)
        {
            return Ok(weights);
        }
        // A failing disk changes a file and not its stamp.
        if self.read_hash() != hash {
            return Err(fault(
                &self.path,
                "it has been damaged since it was last read",
            ));
        }
        let weights = self.round(precision)?;
        if is_cached {
            cache.put(&name, &source, &weights.clone().into_bytes());
        }
        Ok(weights)
    }

    /// The name of the cache's entry for this file's hash.
    fn hash_entry(&self) -> String {
        let path = self.path.canonicalize().unwrap_or(self.path.clone());
        format!("{}.hash", Digest::of(path.as_os_str().as_encoded_bytes()))
    }

    fn remembered_hash(&self) -> Option<[u8; 32]> {
        let cached = || self.cache.as_ref()?.get(&self.hash_entry(), &self.stamp);
        (self.hash.get().copied()).or_else(|| cached()?[..].try_into().ok())
    }

    fn read_hash(&self) -> [u8; 32] {
        // Hashing inside `get_or_init` could deadlock, as it waits for rayon.
        if let Some(&hash) = self.hash.get() {
            return hash;
        }
        let mut hasher = blake3::Hasher::new();
        for piece in self.tensors.chunks(64 << 20) {
            hasher.update_rayon(piece);
            self.release();
        }
        let hash = hasher.finalize().into();
        if let Some(cache) = self
            .cache
            .as_ref()
            .filter(|_| self.remembered_hash() != Some(hash))
        {
            cache.put(&self.hash_entry(), &self.stamp, &hash);
        }
        *self.hash.get_or_init(|| hash)
    }

    /// Takes the pages that were read out of this process's memory.
    fn release(&self) {
        #[allow(unsafe_code, reason = "the file is gigabytes, and is read once")]
        // SAFETY: the mapping is of a file and only read, so its pages come back the same.
        let _ = unsafe { self.tensors.unchecked_advise(UncheckedAdvice::DontNeed) };
    }

    fn round(&self, precision: Precision) -> Result<Weights, Error> {
        self.round_on(Isa::current()?, precision)
    }

    pub(crate) fn round_on(&self, isa: Isa, precision: Precision) -> Result<Weights, Error> {
        let centres = match precision {
            Precision::Eight => centres(isa, &self.pack(isa, precision, &[])?),
            Precision::Sixteen => Vec::new(),
        };
        self.pack(isa, precision, &centres)
    }

    /// `centres` has one for each linear layer, or none.
    fn pack(&self, isa: Isa, precision: Precision, centres: &[Vec<f32>]) -> Result<Weights, Error> {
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

        let mut words = vec![0; words(self.shape, precision)];
        let (mut rest, mut centres) = (&mut words[HEADER..], centres.iter());
        for (part, (values, biases)) in parts.iter().zip(sources) {
            let packed =
                (rest.split_off_mut(..part.words(precision))).expect("the sizes were added up");
            if let Some(biases) = biases {
                let biases: Vec<_> = biases.iter().map(|&b| f32::from_le_bytes(b)).collect();
                let centre = centres.next().map(Vec::as_slice);
                Linear::pack(isa, precision.integers(), values, &biases, centre, packed);
                self.release();
            } else {
                (packed.iter_mut().zip(values)).for_each(|(to, &v)| *to = u32::from_le_bytes(v));
            }
        }
        Ok(Weights::new(self.shape, precision, words))
    }

    fn tensor<'a>(
        &self,
        file: &SafeTensors<'a>,
        name: &str,
        shape: &[usize],
    ) -> Result<&'a [[u8; 4]], Error> {
        // `EsmForMaskedLM` saves its encoder under `esm.`, and `EsmModel` under no prefix. Releases
        // of `transformers` keep the frequencies in each layer, or once under various names.
        let is_it = |found: &&str| match name {
            FREQUENCIES => found.ends_with(name),
            _ => found.strip_prefix("esm.").unwrap_or(found) == name,
        };
        let name = file.names().into_iter().filter(is_it).min().unwrap_or(name);
        let tensor = file.tensor(name).map_err(|e| fault(&self.path, e))?;
        if (tensor.dtype(), tensor.shape()) != (Dtype::F32, shape) {
            let found = format!("{} {:?}", tensor.dtype(), tensor.shape());
            let cause = format!("`{name}` is {found}, and {CONFIG} calls for F32 {shape:?}");
            return Err(fault(&self.path, cause));
        }
        Ok(tensor.data().as_chunks().0)
    }
}
