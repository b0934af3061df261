//! Chains from any file that holds them, told apart by content.

mod format;

use std::path::Path;

pub use format::Format;

use crate::text::Lines;
use crate::{Chain, Error, Result, corpus, fasta, psipred, pssm};

pub type Chains<'a> = Box<dyn Iterator<Item = Result<Chain>> + Send + 'a>;

/// Reads a file, or stdin for `-`.
pub fn open(path: &Path) -> Result<Chains<'static>> {
    read(Lines::open(path)?)
}

/// Reads the content of a file, gzipped or not, and never touches the file system.
///
/// `name` is only text: it appears in errors and names a chain that the content does not.
pub fn from_bytes<'a>(name: &str, bytes: &'a [u8], max_text_bytes: u64) -> Result<Chains<'a>> {
    read(Lines::new(name, bytes)?.limit(max_text_bytes))
}

fn read(mut lines: Lines<'_>) -> Result<Chains<'_>> {
    let name = lines.name().to_owned();
    let id = id_from_name(&name);
    Ok(match Format::detect(&mut lines)? {
        Format::Corpus => Box::new(corpus::Reader::new(lines)),
        Format::Pssm => Box::new(std::iter::once(pssm::read(&mut lines, id))),
        Format::Psipred => Box::new(psipred::read(&mut lines, id)?.into_iter().map(Ok)),
        Format::Fasta => Box::new(
            fasta::Reader::new(lines)
                .map(move |record| record?.to_chain().map_err(|error| error.in_file(&name))),
        ),
        _ => return Err(Error::new("not a corpus, a PSI-BLAST ASCII PSSM or FASTA").in_file(name)),
    })
}

/// A file's name without its folder and extensions: `in/NP_1.2.fasta.pssm.gz` gives `NP_1.2`.
pub fn id_from_name(name: &str) -> &str {
    const EXTENSIONS: [&str; 12] = [
        "gz", "txt", "fa", "faa", "fas", "fasta", "seq", "ascii", "pssm", "pdb", "cif", "ent",
    ];
    let mut id = name.rsplit('/').next().unwrap_or(name);
    let mut typed = false;
    while let Some((stem, extension)) = id.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        let known = EXTENSIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension));
        if !known && (typed || extension.starts_with(|c: char| c.is_ascii_digit())) {
            break;
        }
        typed |= !extension.eq_ignore_ascii_case("gz");
        id = stem;
    }
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_lose_extensions_but_keep_versions() {
        for (name, id) in [
            ("in/NP_1.2.fasta.pssm.gz", "NP_1.2"),
            ("1abc.A.pssm", "1abc.A"),
            ("example.Q", "example"),
            ("NP_1.2", "NP_1.2"),
            ("stdin", "stdin"),
        ] {
            assert_eq!(id_from_name(name), id);
        }
    }

    #[test]
    fn bytes_are_content_and_never_a_path() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/test.fasta");
        assert!(open(Path::new(path)).unwrap().count() > 1);
        assert!(from_bytes(path, path.as_bytes(), 1000).is_err());
    }
}
