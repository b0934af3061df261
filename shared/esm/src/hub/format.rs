//! What can be checked without a checksum. It finds a web page, a file cut short, or a gap in one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use safetensors::tensor::Metadata;

use crate::checkpoint::CONFIG;

/// Trained weights never hold so many zeros in a row, but an interrupted copy does.
const BLOCK: usize = 1 << 16;

pub fn is_well_formed(file: &str, path: &Path) -> bool {
    if file == CONFIG {
        let is_json = |text: Vec<u8>| serde_json::from_slice::<serde_json::Value>(&text).is_ok();
        return fs::read(path).is_ok_and(is_json);
    }
    has_declared_size(path).unwrap_or(false) && !has_zeroed_block(path)
}

/// A safetensors file is the length of a JSON header, the header, and the tensors that it lists.
fn has_declared_size(path: &Path) -> io::Result<bool> {
    let (mut file, mut length) = (File::open(path)?, [0; 8]);
    file.read_exact(&mut length)?;
    let (length, size) = (u64::from_le_bytes(length), file.metadata()?.len());
    let header: Metadata = serde_json::from_reader(io::BufReader::new(file.take(length)))?;
    Ok((size - 8).checked_sub(length) == Some(header.data_len() as u64))
}

pub fn has_zeroed_block(path: &Path) -> bool {
    let (mut block, zeros) = (vec![0; BLOCK], vec![0; BLOCK]);
    File::open(path).is_ok_and(|mut file| {
        let next = || file.read_exact(&mut block).ok().map(|()| block == zeros);
        std::iter::from_fn(next).any(|is_zeroed| is_zeroed)
    })
}
