//! Kinds of output: the names that suit each, and how to know one by its content.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::atomic::is_as_written;

const HEAD_BYTES: u64 = 64 << 10;

/// Extensions that promise a format. Any other, as in `model.v2`, is only part of a name.
const FORMATS: &str = "psrsm jsonl ndjson json toml yaml yml xml html htm svg txt tsv csv xls xlsx \
    doc docx parquet pdf ps eps png jpg jpeg gif tif tiff webp horiz ss2 fasta fa faa fas a3m sto \
    pssm dssp pdb cif gff gff3 bed npy npz h5 hdf5 pkl pt pth onnx safetensors \
    zip tar tgz bz2 xz zst lz4 7z bgz bgzf gzip svgz z lz lzma br rar zstd \
    fna ffn fastq fq pir aln afa a2m msa phy gb gbk mmcif bcif ent feather arrow sqlite rds mat";

pub struct Kind {
    /// For messages, with its article: "a corpus".
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// Whether it may be gzipped or go to stdout. What psrsm opens only as a plain file may not.
    pub is_stream: bool,
    /// Whether a file that begins with this text is of the kind.
    pub begins: fn(&str) -> bool,
    /// Whether a user's own data could begin so too.
    pub could_be_users: fn(&str) -> bool,
    /// Whether no command would read such a file if it lay in an input folder.
    pub is_never_input: fn(&str) -> bool,
}

impl Kind {
    /// Whether a file that begins with `text` is surely of the kind.
    pub(super) fn includes(&self, path: &Path, text: &str) -> bool {
        (self.begins)(text) && (!(self.could_be_users)(text) || is_as_written(path))
    }

    /// Why the name promises something that this kind cannot be, if it does.
    pub(super) fn objection_to(&self, path: &Path) -> Option<String> {
        let name = self.name;
        if !self.is_stream && path == "-" {
            return Some(format!("{name} needs a file, and cannot go to stdout"));
        }
        if !self.is_stream && is_gzip_name(path) {
            return Some(format!("{name} cannot be gzipped; leave out .gz"));
        }
        let own = extension(path)?;
        let is_known = FORMATS.split(' ').any(|known| known == own);
        (is_known && !self.extensions.contains(&own.as_str())).then(|| {
            let (list, gzip) = (self.extensions.join(", ."), self.is_stream);
            let gzip = if gzip { ", with or without .gz" } else { "" };
            format!("{name} cannot be written as .{own}; use .{list}{gzip}")
        })
    }
}

/// What a name says of the format: its extension in lower case, before any `.gz`. A number is none.
pub fn extension(path: &Path) -> Option<String> {
    let name = match is_gzip_name(path) {
        true => Path::new(path.file_stem()?),
        false => path,
    };
    let extension = name.extension()?.to_string_lossy().to_lowercase();
    (!extension.bytes().all(|byte| byte.is_ascii_digit())).then_some(extension)
}

pub(super) fn is_gzip_name(path: &Path) -> bool {
    (path.extension()).is_some_and(|own| own.eq_ignore_ascii_case("gz"))
}

/// The start of a file's text, unpacked if it is gzipped.
pub(super) fn head(path: &Path) -> io::Result<String> {
    let (mut bytes, mut unpacked) = (Vec::new(), Vec::new());
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
    let whole = (MultiGzDecoder::new(&bytes[..]).take(HEAD_BYTES)).read_to_end(&mut unpacked);
    if whole.is_ok() || !unpacked.is_empty() {
        bytes = unpacked;
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
