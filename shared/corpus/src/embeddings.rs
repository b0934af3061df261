//! Files of embeddings: a folder of `.npy`, one `.npz` or one `.safetensors`.

use std::collections::HashMap;
use std::error::Error as Fault;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use half::{bf16, f16};
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use npyz::{NpyFile, Order};
use protein::input::has_extension;
use protein::{Embeddings, Error, Result};
use safetensors::{Dtype, tensor::Metadata};
use zip::{ZipArchive, result::ZipError};

/// In one array: a gigabyte of floats.
const MAX_VALUES: usize = 1 << 28;
/// The safetensors format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

type Outcome<T> = Result<T, Box<dyn Fault>>;

#[derive(Debug)]
struct Files {
    name: String,
    arrays: Arrays,
}

#[derive(Debug)]
enum Arrays {
    /// Listed once, so that an id never becomes a path.
    Folder(HashMap<String, PathBuf>),
    Npz(Mutex<ZipArchive<BufReader<File>>>),
    /// With the offset of the first tensor.
    Safetensors(File, Metadata, u64),
}

/// Reads only the list of arrays.
pub fn open(path: &Path) -> Result<Arc<dyn Embeddings>> {
    let name = path.display().to_string();
    let arrays = Arrays::open(path, &name).map_err(|fault| Error::new(fault).in_file(&name))?;
    Ok(Arc::new(Files { name, arrays }))
}

impl Embeddings for Files {
    fn name(&self) -> &str {
        &self.name
    }

    fn array(&self, id: &str) -> Result<Option<ArrayD<f32>>> {
        self.arrays.read(id).map_err(Error::new)
    }
}

impl Arrays {
    fn open(path: &Path, name: &str) -> Outcome<Self> {
        if path.metadata()?.is_dir() {
            let mut files = HashMap::new();
            for entry in fs::read_dir(path)? {
                let file = entry?.path();
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                if (file.extension()).is_some_and(|own| own.eq_ignore_ascii_case("npy")) {
                    files.insert(stem.into_owned(), file);
                }
            }
            return match files.is_empty() {
                true => Err("the folder holds no .npy file".into()),
                false => Ok(Self::Folder(files)),
            };
        }
        let mut file = File::open(path)?;
        if has_extension(name, &["npz"]) {
            return Ok(Self::Npz(ZipArchive::new(BufReader::new(file))?.into()));
        }
        if !has_extension(name, &["safetensors"]) {
            let cause = "embeddings are a folder with ID.npy for each chain, or one .npz or \
                .safetensors file; Python's psrsm also takes an open HDF5 file";
            return Err(cause.into());
        }
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
        let header = serde_json::from_reader(BufReader::new((&file).take(length)));
        let header = header.map_err(|fault| format!("its list of tensors is damaged: {fault}"))?;
        Ok(Self::Safetensors(file, header, 8 + length))
    }

    fn read(&self, id: &str) -> Outcome<Option<ArrayD<f32>>> {
        match self {
            Self::Folder(files) => (files.get(id))
                .map(|path| npy(BufReader::new(File::open(path)?)))
                .transpose(),
            Self::Npz(archive) => {
                let mut archive = archive.lock().unwrap_or_else(PoisonError::into_inner);
                match archive.by_name(&format!("{id}.npy")) {
                    Err(ZipError::FileNotFound) => Ok(None),
                    entry => npy(BufReader::new(entry?)).map(Some),
                }
            }
            Self::Safetensors(file, header, start) => {
                let Some(tensor) = header.info(id) else {
                    return Ok(None);
                };
                check_size(&tensor.shape)?;
                let (from, to) = tensor.data_offsets;
                let mut bytes = vec![0; to - from];
                (file.read_exact_at(&mut bytes, start + from as u64))
                    .map_err(|fault| format!("the file is cut short: {fault}"))?;
                let values = match tensor.dtype {
                    Dtype::F32 => widen(&bytes, f32::from_le_bytes),
                    Dtype::F16 => widen(&bytes, |word| f16::from_le_bytes(word).to_f32()),
                    Dtype::BF16 => widen(&bytes, |word| bf16::from_le_bytes(word).to_f32()),
                    other => return Err(not_floats(other)),
                };
                Ok(Some(ArrayD::from_shape_vec(&tensor.shape[..], values)?))
            }
        }
    }
}

fn npy(mut source: impl Read) -> Outcome<ArrayD<f32>> {
    let file = NpyFile::new(&mut source)?;
    let shape = Vec::from_iter(file.shape().iter().map(|&size| size as usize));
    check_size(&shape)?;
    let shape = IxDyn(&shape).set_f(file.order() == Order::Fortran);
    let values: Vec<f32> = match file.dtype().descr().trim_matches(['\'', '<', '>']) {
        "f2" => (file.into_vec()?.into_iter().map(f16::to_f32)).collect(),
        "f4" => file.into_vec()?,
        "f8" => (file.into_vec::<f64>()?.iter().map(|&x| x as f32)).collect(),
        other => return Err(not_floats(other)),
    };
    // An archive compares its checksum at the end of an entry.
    match source.read(&mut [0])? {
        0 => Ok(ArrayD::from_shape_vec(shape, values)?),
        _ => Err("the file holds more than one array".into()),
    }
}

fn widen<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(value).collect()
}

fn check_size(shape: &[usize]) -> Outcome<()> {
    match shape.iter().fold(1, |all: usize, &n| all.saturating_mul(n)) {
        ..=MAX_VALUES => Ok(()),
        _ => Err(format!("the array has more than the limit of {MAX_VALUES} values").into()),
    }
}

fn not_floats(kind: impl std::fmt::Display) -> Box<dyn Fault> {
    format!("the array holds {kind}, not floats of 16 or 32 bits").into()
}
