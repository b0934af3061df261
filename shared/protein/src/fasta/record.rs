//! A name and the lines of text under it.

use crate::{Error, MAX_RESIDUES, Result};

/// Room for the longest chain among an alignment's gaps.
const MAX_RECORD_BYTES: usize = 10 * MAX_RESIDUES;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The header's first word.
    pub id: String,
    /// The rest of the header.
    pub description: String,
    /// The lines, joined, with their blanks: in RCSB's `ss.txt` a blank is a label.
    pub text: Vec<u8>,
    /// Where in `text` each line ends.
    line_ends: Vec<u32>,
    /// The header's line.
    pub line: u64,
    /// Whether a NUL byte came before it, which is how MMseqs2 parts alignments.
    pub after_nul: bool,
    /// Why it cannot be used, if its reader can tell already.
    pub(crate) fault: Option<String>,
    /// What its reader had to assume, for the user to know.
    pub(crate) guess: Option<String>,
}

impl Record {
    pub(crate) fn new(id: &[u8], line: u64) -> Self {
        let id = String::from_utf8_lossy(id).into_owned();
        Self {
            id,
            text: Vec::new(),
            line_ends: Vec::new(),
            line,
            description: String::new(),
            after_nul: false,
            fault: None,
            guess: None,
        }
    }

    pub(super) fn name_after_line(&mut self) {
        self.id = format!("line{}", self.line);
        self.guess = Some("has no id, so it is named after its line".into());
    }

    pub(crate) fn extend(&mut self, line: &[u8]) {
        if self.text.len() + line.len() > MAX_RECORD_BYTES
            || self.line_ends.len() > MAX_RECORD_BYTES
        {
            let cause = || Error::too_many_residues().to_string();
            self.fault.get_or_insert_with(cause);
        } else {
            self.text.extend_from_slice(line);
            self.line_ends.push(self.text.len() as u32);
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let error = |cause| Error::new(cause).in_chain(&self.id).at_line(self.line);
        self.fault.as_ref().map(error).map_or(Ok(()), Err)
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

    /// Whether its lines are plainly one sequence: numbered, in blocks, or wrapped at one width.
    pub(crate) fn is_laid_out(&self) -> bool {
        let lines = self.lines().map(<[u8]>::trim_ascii);
        let widths: Vec<usize> = lines.clone().map(<[u8]>::len).filter(|&w| w > 0).collect();
        let [width, ref inner @ .., last] = widths[..] else {
            return true;
        };
        // Two sequences, a line each, look wrapped too, but seldom at a round width.
        let is_round = width % 10 == 0 && (last < width || width >= 50);
        let is_wrapped = inner.iter().all(|&own| own == width)
            && last <= width
            && (is_round || (last < width && !inner.is_empty() && width >= 20));
        let is_layout = |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_whitespace();
        is_wrapped || lines.flatten().any(is_layout)
    }
}
