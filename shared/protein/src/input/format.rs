//! Tells a file's format from its first lines, and names the formats that only look like ours.

use super::{bare, flat_file};
use crate::alignment::blocks::is_clustal_title;
use crate::text::{HEAD_BYTES, Lines, excerpt, number, plain, words};
use crate::{Error, Result, pssm, table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Corpus,
    Pssm,
    /// Sequences, labels or an alignment. PIR too.
    Fasta,
    /// Sequences with no headers.
    Bare,
    /// GenPept, GenBank, UniProt or EMBL.
    FlatFile,
    /// A row for each chain.
    Table,
    Stockholm,
    Clustal,
    Psipred,
    Dssp,
    Pdb,
    Mmcif,
}

impl Format {
    /// Leaves the text unread.
    pub fn detect(lines: &mut Lines) -> Result<Self> {
        let head = lines.peek(HEAD_BYTES)?;
        Self::of(&head).map_err(|cause| Error::new(cause).in_file(lines.name()))
    }

    fn of(head: &[u8]) -> Result<Self, String> {
        if let Some((_, name)) = ARCHIVES.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err(format!(
                "this is {name}; unpack it first (only gzip is read directly)"
            ));
        }
        let head = plain(head);
        let lines = head
            .split(|&byte| byte == b'\n' || byte == b'\r')
            .map(<[u8]>::trim_ascii);
        let lines = lines.filter(|line| !line.is_empty());
        let first = lines.clone().next().ok_or("the file is empty")?;
        if first.starts_with(b"@") && lines.clone().nth(2).is_some_and(|l| l.starts_with(b"+")) {
            return Err("this is FASTQ, which holds DNA or RNA; translate it first".into());
        }
        for (line, next) in lines.clone().zip(lines.clone().skip(1).chain([&b""[..]])) {
            if let Some(format) = Self::announced_by(line) {
                return Ok(format);
            }
            if table::begins(line, next) {
                return Ok(Self::Table);
            }
            if let Some((_, what)) = LOOK_ALIKES
                .iter()
                .find(|(start, _)| line.starts_with(start.as_bytes()))
            {
                return Err(format!("this is {what}"));
            }
        }
        Err(match headerless_look_alike(lines.clone()) {
            Some(what) => format!("this is {what}"),
            None if head.contains(&0) => {
                "this is a binary file, in no format that psrsm reads".into()
            }
            None if bare::begins(lines.clone()) => return Ok(Self::Bare),
            None => format!(
                "not a format that psrsm reads; it begins \"{}\"",
                excerpt(first)
            ),
        })
    }

    fn announced_by(line: &[u8]) -> Option<Self> {
        let starts = |texts: &[&str]| texts.iter().any(|text| line.starts_with(text.as_bytes()));
        Some(match line[0] {
            b'{' if !starts(&["{\\rtf"]) => Self::Corpus,
            b'>' => Self::Fasta,
            _ if starts(&["Last position-specific"]) || pssm::is_header(line) => Self::Pssm,
            _ if starts(&["# STOCKHOLM"]) => Self::Stockholm,
            _ if is_clustal_title(line) => Self::Clustal,
            _ if flat_file::is_announced_by(line) => Self::FlatFile,
            _ if starts(&["# PSIPRED", "Conf: "]) || is_first_ss2_row(line) => Self::Psipred,
            _ if starts(&[
                "==== Secondary Structure",
                "**** SECONDARY STRUCTURE",
                "#  RESIDUE AA",
            ]) =>
            {
                Self::Dssp
            }
            _ if starts(&PDB_RECORDS) => Self::Pdb,
            _ if starts(&["data_", "DATA_"]) => Self::Mmcif,
            _ => return None,
        })
    }
}

const PDB_RECORDS: [&str; 10] = [
    "HEADER  ", "TITLE   ", "COMPND  ", "REMARK ", "SEQRES ", "HELIX  ", "CRYST1", "MODEL  ",
    "ATOM  ", "HETATM",
];

const ARCHIVES: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a zip archive"),
    (b"BZh9", "a bzip2 file"),
    (b"\xfd7zXZ", "an xz file"),
    (b"\x28\xb5\x2f\xfd", "a zstd file"),
];

/// How a line of each begins, and what to say of it.
const LOOK_ALIKES: [(&str, &str); 11] = [
    (
        "Query profile of sequence",
        "an MMseqs2 profile, whose scale is not PSI-BLAST's; give the alignment instead (mmseqs result2msa)",
    ),
    (
        "PssmWithParameters",
        "a PSI-BLAST checkpoint (-out_pssm); the ASCII PSSM (-out_ascii_pssm) is needed",
    ),
    (
        "PSIBLAST ",
        "PSI-BLAST's report (-out); the ASCII PSSM (-out_ascii_pssm) is needed",
    ),
    (
        "HMMER",
        "a HMMER profile; give the alignment that it was built from",
    ),
    (
        "HHsearch",
        "an HH-suite profile; give the A3M alignment that it was built from",
    ),
    ("#NEXUS", "a NEXUS alignment; save it as aligned FASTA"),
    ("!!AA_", "a GCG or MSF file; save it as FASTA"),
    ("PileUp", "an MSF alignment; save it as aligned FASTA"),
    ("{\\rtf", "rich text (RTF); save it as plain text"),
    (
        "version https://git-lfs",
        "a Git LFS pointer; fetch the file with `git lfs pull`",
    ),
    ("[{", crate::corpus::JSON_ARRAY),
];

fn is_first_ss2_row(line: &[u8]) -> bool {
    matches!(
        words(line).take(7).collect::<Vec<_>>()[..],
        [b"1", [_], b"H" | b"E" | b"C", _, _, _]
    )
}

fn headerless_look_alike<'a>(
    mut lines: impl Iterator<Item = &'a [u8]> + Clone,
) -> Option<&'static str> {
    let first = lines.find(|line| !line.starts_with(b"#"))?;
    let is_fraction = |word| number::<f64>(word).is_some_and(|value| (0.0..=1.0).contains(&value));
    let is_aligned = |line: &[u8]| {
        line.iter()
            .all(|byte| byte.is_ascii_uppercase() || *byte == b'-')
    };
    let word = words(first).next()?;
    if words(first).count() == 20 && words(first).all(is_fraction) {
        Some("a JPred profile (20 fractions a row, no residues), not a PSI-BLAST ASCII PSSM")
    } else if is_aligned(first)
        && lines
            .clone()
            .next()
            .is_some_and(|next| next.len() == first.len() && is_aligned(next))
        && lines.chain([first]).any(|line| line.contains(&b'-'))
    {
        Some(
            "a PSICOV alignment, which has no headers; save it as aligned FASTA with the query first",
        )
    } else if [&b"IDs"[..], b"PDBchain"].contains(&word) || words(first).any(|word| word == b"XRAY")
    {
        Some("a PISCES list, which holds no chains; `psrsm corpus build --select` takes it")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_or_comment_does_not_hide_the_format() {
        assert_eq!(Format::of(b"my notes\n\n#62\t1\n>a\nMK"), Ok(Format::Fasta));
        assert_eq!(
            Format::of(b"\r   1 M C   0.9  0.0  0.1\r"),
            Ok(Format::Psipred)
        );
    }

    #[test]
    fn look_alikes_are_refused_by_name() {
        for (text, name) in [
            (&"0.11920292 ".repeat(20)[..], "JPred"),
            ("Query profile of sequence 0\nPos\tCns\tA\tC", "MMseqs2"),
            ("--AAVSKY-\nMKAAVSKYG\n", "PSICOV"),
            ("HHsearch 1.5\nSEQ\n>a\nMK", "HH-suite"),
            ("IDs length Exptl.\n", "PISCES"),
            (" \n", "empty"),
        ] {
            assert!(
                Format::of(text.as_bytes()).unwrap_err().contains(name),
                "{name}"
            );
        }
    }
}
