//! FASTA's records, which carry sequences, labels and alignments alike.

pub(crate) mod record;

use std::io::{self, Write};

pub use record::Record;

use crate::Result;
use crate::residues::nucleic;
use crate::text::{Lines, plain};

const PIR_KINDS: [&str; 9] = ["P1", "F1", "XX", "DL", "DC", "RL", "RC", "N1", "N3"];

/// A FASTA or PIR file's records, in order. Comments and any title above the first header are skipped.
pub struct Reader<'a> {
    lines: Lines<'a>,
    open: Option<Record>,
    /// Whether the open record is PIR's, whose description has a line of its own.
    is_pir: bool,
}

impl<'a> Reader<'a> {
    pub fn new(lines: Lines<'a>) -> Self {
        Self {
            lines,
            open: None,
            is_pir: false,
        }
    }

    fn read(&mut self) -> Result<Option<Record>> {
        while self.lines.advance()? {
            let (line, number) = (plain(self.lines.line()), self.lines.number());
            let after_nul = line.starts_with(&[0]);
            let line = &line[usize::from(after_nul)..];
            let text = line.trim_ascii();
            // `cat` puts a header behind a last line that has no end.
            let start = memchr::memchr(b'>', line).filter(|&start| {
                let before = line[..start].trim_ascii_start();
                before.is_empty() || (self.open.is_some() && is_residues(before))
            });
            let body = &line[..start.unwrap_or(line.len())];
            match (text, &mut self.open) {
                ([b'#' | b';' | b'>', ..] | b"ORIGIN", _) => {}
                // PIR's notes, such as "C;Species: Homo sapiens".
                ([_, b';', ..], _) if self.is_pir => {}
                (_, Some(record))
                    if self.is_pir && number == record.line + 1 && !is_sequence(text) =>
                {
                    record.description = String::from_utf8_lossy(text).into_owned();
                }
                (_, Some(record)) => record.extend(body),
                (_, open) if is_sequence(text) => {
                    let record = open.insert(Record::new(b"", number));
                    record.name_after_line();
                    record.extend(body);
                }
                _ => {}
            }
            if let Some(start) = start {
                let (mut next, is_pir) = header(&line[start + 1..], number);
                (next.after_nul, self.is_pir) = (after_nul, is_pir);
                self.lines.count_record()?;
                if let Some(closed) = self.open.replace(next) {
                    return Ok(Some(closed));
                }
            }
        }
        Ok(self.open.take())
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// The record that a header opens, and whether it is PIR's: `>P1;name` for a protein.
fn header(text: &[u8], line: u64) -> (Record, bool) {
    let text = String::from_utf8_lossy(text);
    let is_kind = |(kind, _): &(&str, &str)| PIR_KINDS.contains(kind);
    let pir = text.split_once(';').filter(is_kind);
    let text = pir.map_or(&*text, |(_, rest)| rest).trim();
    let (id, description) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let mut record = Record::new(id.as_bytes(), line);
    record.description = description.trim().into();
    if id.is_empty() {
        record.name_after_line();
    }
    if pir.is_some_and(|(kind, _)| kind.starts_with(['D', 'R', 'N'])) {
        record.fault = Some(nucleic::CAUSE.into());
    }
    (record, pir.is_some())
}

fn is_residues(text: &[u8]) -> bool {
    (text.iter()).all(|byte| byte.is_ascii_alphabetic() || b"*-".contains(byte))
}

/// As against a title, which is short or has several words.
fn is_sequence(line: &[u8]) -> bool {
    let is_long = |word: &[u8]| word.len() >= 10 && is_residues(word);
    let words = crate::text::words(line).filter(|word| !word[0].is_ascii_digit());
    let is_one_case =
        !line.iter().any(u8::is_ascii_lowercase) || !line.iter().any(u8::is_ascii_uppercase);
    is_one_case
        && line
            .iter()
            .filter(|byte| byte.is_ascii_alphabetic())
            .count()
            >= 20
        && words.take(2).all(is_long)
}

pub fn write(out: &mut impl Write, id: impl std::fmt::Display, text: &str) -> io::Result<()> {
    writeln!(out, ">{id}\n{text}")
}
