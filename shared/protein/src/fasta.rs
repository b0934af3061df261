//! FASTA's records, which carry sequences, labels and alignments alike.

use std::io::{self, Write};

use crate::text::{Lines, words};
use crate::{Chain, Error, MAX_RESIDUES, Result};

/// Room for the longest chain among an alignment's gaps.
const MAX_RECORD_BYTES: usize = 10 * MAX_RESIDUES;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The header's first word.
    pub id: String,
    /// The lines, joined, with their blanks: in RCSB's `ss.txt` a blank is a label.
    pub text: Vec<u8>,
    /// Where in `text` each line ends.
    line_ends: Vec<u32>,
    /// The header's line.
    pub line: u64,
    /// Whether a NUL byte came before it, which is how MMseqs2 parts alignments.
    pub after_nul: bool,
}

impl Record {
    pub(crate) fn new(id: &[u8], line: u64) -> Self {
        let id = String::from_utf8_lossy(id).into_owned();
        Self {
            id,
            text: Vec::new(),
            line_ends: Vec::new(),
            line,
            after_nul: false,
        }
    }

    pub(crate) fn extend(&mut self, line: &[u8]) -> Result<()> {
        if self.text.len() + line.len() > MAX_RECORD_BYTES
            || self.line_ends.len() > MAX_RECORD_BYTES
        {
            return Err(Error::too_many_residues().in_chain(&self.id));
        }
        self.text.extend_from_slice(line);
        self.line_ends.push(self.text.len() as u32);
        Ok(())
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let starts = [0].iter().chain(&self.line_ends);
        starts
            .zip(&self.line_ends)
            .map(|(&start, &end)| &self.text[start as usize..end as usize])
    }

    /// The text without the blanks and numbering of a sequence pasted from a web page.
    pub fn letters(&self) -> Vec<u8> {
        let is_layout = |byte: &u8| byte.is_ascii_whitespace() || byte.is_ascii_digit();
        self.text
            .iter()
            .copied()
            .filter(|byte| !is_layout(byte))
            .collect()
    }

    /// A closing `*` is dropped; any other becomes X, as in PSI-BLAST's PSSMs.
    pub fn to_chain(&self) -> Result<Chain> {
        let mut letters = self.letters();
        letters.pop_if(|last| *last == b'*');
        letters
            .iter_mut()
            .filter(|letter| **letter == b'*')
            .for_each(|stop| *stop = b'X');
        Chain::new(&self.id, letters).map_err(|error| error.at_line(self.line))
    }
}

/// A file's records, in order. Comments and any title above the first header are skipped.
pub struct Reader<'a> {
    lines: Lines<'a>,
    open: Option<Record>,
}

impl<'a> Reader<'a> {
    pub fn new(lines: Lines<'a>) -> Self {
        Self { lines, open: None }
    }

    fn read(&mut self) -> Result<Option<Record>> {
        while self.lines.advance()? {
            let after_nul = self.lines.line().starts_with(&[0]);
            let line = &self.lines.line()[usize::from(after_nul)..];
            match (line.trim_ascii_start(), &mut self.open) {
                ([b'>', header @ ..], open) => {
                    let id = words(header)
                        .next()
                        .ok_or_else(|| self.lines.error("the header has no id"))?;
                    let next = Record {
                        after_nul,
                        ..Record::new(id, self.lines.number())
                    };
                    self.lines.count_record()?;
                    if let Some(closed) = open.replace(next) {
                        return Ok(Some(closed));
                    }
                }
                ([b'#' | b';', ..], _) => {}
                (title, None) if is_sequence(title.trim_ascii_end()) => {
                    return Err(self
                        .lines
                        .error("this sequence has no \">\" header above it"));
                }
                (_, None) => {}
                (_, Some(record)) => record
                    .extend(line)
                    .map_err(|error| self.lines.locate(error))?,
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

/// As against a title, which is short or has several words.
fn is_sequence(line: &[u8]) -> bool {
    line.len() >= 20 && line.iter().all(u8::is_ascii_alphabetic)
}

pub fn write(out: &mut impl Write, id: impl std::fmt::Display, text: &str) -> io::Result<()> {
    writeln!(out, ">{id}\n{text}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_read_as_people_paste_them() {
        let text = "my proteins\n; note\n> a first\n  1 mkv lag\n\n  7 A*C*\n>b\tsecond\nW";
        let records = Reader::new(Lines::new("f", text.as_bytes()).unwrap());
        let chains: Vec<Chain> = records
            .map(|record| record.unwrap().to_chain().unwrap())
            .collect();
        assert_eq!(
            chains,
            [
                Chain::new("a", "MKVLAGAXC").unwrap(),
                Chain::new("b", "W").unwrap()
            ]
        );
    }
}
