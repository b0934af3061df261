//! The envelope of every kind of model file: magic, format version, sections, a JSON manifest that
//! locates them, and a checksum of it all. `docs/model-file.md` gives the layout.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::Digest;
use crate::atomic::AtomicFile;

/// The magic and the version.
const HEAD: usize = 8 + 4;
/// The manifest's length and the checksum.
const TAIL: usize = 8 + 32;

/// A file that cannot be used, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

impl Error {
    pub fn new(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// One kind of file.
pub struct Format {
    pub magic: [u8; 8],
    /// The one that is written. Every earlier one is read too.
    pub version: u32,
    /// For messages: "not a psrsm {name}".
    pub name: &'static str,
}

impl Format {
    /// Whether a file begins with this magic. A pipe does not, since looking would drain it.
    pub fn is_at(&self, path: &Path) -> bool {
        let mut magic = [0; 8];
        let read = |mut file: File| file.read_exact(&mut magic);
        path.is_file() && File::open(path).and_then(read).is_ok() && magic == self.magic
    }
}

/// A run of the file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    pub offset: usize,
    pub length: usize,
}

/// Streams the sections, so that only one need be in memory.
pub struct Writer<W = AtomicFile> {
    out: W,
    hasher: blake3::Hasher,
}

impl Writer {
    /// Nothing is at the path until `finish`.
    pub fn create(path: &Path, format: &Format) -> io::Result<Self> {
        Self::new(AtomicFile::create(path)?, format)
    }

    /// Returns the checksum.
    pub fn finish(mut self, manifest: &impl Serialize) -> io::Result<Digest> {
        let checksum = self.close(manifest)?;
        self.out.commit().map(|()| checksum)
    }
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: &Format) -> io::Result<Self> {
        let hasher = blake3::Hasher::new();
        let mut writer = Self { out, hasher };
        writer.add(&format.magic)?;
        writer.add(&format.version.to_le_bytes())?;
        Ok(writer)
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Section> {
        let (offset, length) = (self.hasher.count() as usize, bytes.len());
        self.hasher.update(bytes);
        self.out.write_all(bytes)?;
        Ok(Section { offset, length })
    }

    pub fn end(mut self, manifest: &impl Serialize) -> io::Result<W> {
        self.close(manifest).map(|_| self.out)
    }

    fn close(&mut self, manifest: &impl Serialize) -> io::Result<Digest> {
        let manifest = self.add(&serde_json::to_vec(manifest)?)?;
        self.add(&(manifest.length as u64).to_le_bytes())?;
        let checksum = Digest(self.hasher.finalize().into());
        self.out.write_all(&checksum.0).map(|()| checksum)
    }
}

/// A file whose every byte has been checked against its checksum.
#[derive(Clone)]
pub struct Container {
    path: PathBuf,
    bytes: Bytes,
    manifest: Bytes,
    version: u32,
    checksum: Digest,
}

impl Container {
    /// Maps the file into memory. A pipe is read instead.
    pub fn map(path: &Path, format: &Format) -> Result<Self, Error> {
        if !fs::metadata(path).is_ok_and(|metadata| metadata.is_file()) {
            return Self::read(path, format);
        }
        // SAFETY: psrsm replaces files by renaming, which leaves a mapped one intact. A process that
        // must outlive another program's overwriting of the file uses `read`.
        #[allow(unsafe_code)]
        let map = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        let map = map.map_err(|error| Error::new(path, error))?;
        Self::verify(path, Bytes::from_owner(map), format)
    }

    /// Copies the file into memory, so that nothing done to it later matters.
    pub fn read(path: &Path, format: &Format) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|mut file| {
            // A wrong file may be huge or endless.
            (&mut file).take(HEAD as u64).read_to_end(&mut bytes)?;
            if bytes.starts_with(&format.magic) {
                file.read_to_end(&mut bytes)?;
            }
            Ok(())
        });
        read.map_err(|error| Error::new(path, error))?;
        Self::verify(path, bytes.into(), format)
    }

    /// `path` only names the bytes in errors.
    pub fn verify(path: &Path, bytes: Bytes, format: &Format) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::new(path, cause));
        let Some(rest) = bytes.strip_prefix(&format.magic) else {
            let hint = match bytes.starts_with(b"PSRSM") {
                true => ", but another kind of model; `psrsm inspect` describes it",
                false => "",
            };
            return refuse(&format!("not a psrsm {}{hint}", format.name));
        };
        let Some((version, length, checksum)) = ends(rest) else {
            return refuse("the file is truncated");
        };
        if !(1..=format.version).contains(&version) {
            return refuse(&format!(
                "the file has format version {version} and this psrsm reads up to {}: \
                 it is damaged, or needs a newer psrsm",
                format.version
            ));
        }
        let content = &bytes[..bytes.len() - checksum.0.len()];
        if blake3::Hasher::new().update_rayon(content).finalize() != checksum.0 {
            return refuse("the checksum does not match: the file is truncated or altered");
        }
        let end = bytes.len() - TAIL;
        if length > (end - HEAD) as u64 {
            return refuse("the manifest is longer than the file");
        }
        Ok(Self {
            path: path.to_owned(),
            manifest: bytes.slice(end - length as usize..end),
            bytes,
            version,
            checksum,
        })
    }

    pub fn manifest<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(&self.manifest).map_err(|error| self.malformed(error))
    }

    pub fn section(&self, section: Section) -> Result<Bytes, Error> {
        match section.offset.checked_add(section.length) {
            Some(end) if end <= self.bytes.len() => Ok(self.bytes.slice(section.offset..end)),
            _ => Err(self.malformed("a section lies outside the file")),
        }
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    /// Names the file's content, wherever it is.
    pub fn checksum(&self) -> Digest {
        self.checksum
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// For content that passed the checksum and still makes no sense.
    pub fn malformed(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.path, format!("malformed content: {cause}"))
    }
}

/// The version, the manifest's length and the checksum, from what follows the magic.
fn ends(bytes: &[u8]) -> Option<(u32, u64, Digest)> {
    let (version, bytes) = bytes.split_first_chunk()?;
    let (bytes, checksum) = bytes.split_last_chunk()?;
    let length = u64::from_le_bytes(*bytes.last_chunk()?);
    Some((u32::from_le_bytes(*version), length, Digest(*checksum)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Format = Format {
        magic: *b"PSRSMTST",
        version: 1,
        name: "test file",
    };

    #[test]
    fn earlier_versions_open_and_later_ones_do_not() {
        let open = |written, known| {
            let format = |version| Format { version, ..FORMAT };
            let bytes = Writer::new(Vec::new(), &format(written)).unwrap().end(&());
            Container::verify("file".as_ref(), bytes.unwrap().into(), &format(known))
        };
        assert_eq!(open(1, 2).unwrap().version(), 1);
        assert!(open(2, 1).is_err_and(|error| error.to_string().contains("newer psrsm")));
    }

    #[test]
    fn every_truncation_and_every_altered_byte_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let mut writer = Writer::create(&path, &FORMAT).unwrap();
        let section = writer.add(b"content").unwrap();
        writer.finish(&section).unwrap();
        for open in [Container::map, Container::read] {
            let file = open(&path, &FORMAT).unwrap();
            assert_eq!(file.section(file.manifest().unwrap()).unwrap(), "content");
        }

        let whole = fs::read(&path).unwrap();
        let refused = |bytes: Vec<u8>| Container::verify(&path, bytes.into(), &FORMAT).is_err();
        for index in 0..whole.len() {
            let mut altered = whole.clone();
            altered[index] ^= 1;
            assert!(refused(altered) && refused(whole[..index].to_vec()));
        }
    }
}
