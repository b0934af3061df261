//! Stockholm and Clustal, which write an alignment in blocks of named rows.

use std::collections::HashMap;

use crate::fasta::Record;
use crate::text::{Lines, excerpt, words};
use crate::{Error, Result};

/// The rows of each alignment in a file.
pub fn stockholm(lines: &mut Lines) -> Result<Vec<Vec<Record>>> {
    let (mut alignments, mut rows) = (Vec::new(), None::<Rows>);
    while lines.advance()? {
        let line = lines.line().trim_ascii();
        let line = line.strip_prefix(&[0]).unwrap_or(line);
        if line.starts_with(b"# STOCKHOLM") {
            rows.get_or_insert_default();
        } else if line == b"//" {
            let finished = rows.take().unwrap_or_default().finish();
            alignments.push(finished.map_err(|error| lines.locate(error))?);
        } else if let Some(rows) = &mut rows {
            rows.read(lines)?;
        }
    }
    if rows.is_some() {
        return Err(lines.error("the alignment is cut short: its closing \"//\" is missing"));
    }
    Ok(alignments)
}

pub fn is_clustal_title(line: &[u8]) -> bool {
    line.starts_with(b"CLUSTAL") || line.starts_with(b"MUSCLE (")
}

/// The rows of a file's one alignment.
pub fn clustal(lines: &mut Lines) -> Result<Vec<Record>> {
    while lines.advance()? && !is_clustal_title(lines.line().trim_ascii()) {}
    let mut rows = Rows::default();
    while lines.advance()? {
        rows.read(lines)?;
    }
    rows.finish()
}

#[derive(Default)]
struct Rows {
    records: Vec<Record>,
    /// The rows with each name. MMseqs2 repeats a name within a block, for another row.
    by_name: HashMap<Vec<u8>, Vec<usize>>,
    /// How often each name has come in this block.
    in_block: HashMap<Vec<u8>, usize>,
}

impl Rows {
    fn read(&mut self, lines: &mut Lines) -> Result<()> {
        let (line, before) = (lines.line(), self.records.len());
        let is_count = |word: &[u8]| word.iter().all(u8::is_ascii_digit);
        match words(line).take(4).collect::<Vec<_>>()[..] {
            // Clustal ends a block with marks under the conserved columns.
            _ if line.iter().all(|byte| b" \t*:.".contains(byte)) => self.in_block = HashMap::new(),
            [[b'#', ..], ..] => {}
            [name, text, ref rest @ ..] if rest.iter().all(|word| is_count(word)) => {
                let seen = self.in_block.entry(name.to_vec()).or_default();
                let rows = self.by_name.entry(name.to_vec()).or_default();
                if *seen == rows.len() {
                    rows.push(self.records.len());
                    self.records.push(Record::new(name, lines.number()));
                }
                self.records[rows[*seen]].extend(text);
                *seen += 1;
            }
            _ => {
                return Err(lines.error(format!(
                    "expected a name and a row, found \"{}\"",
                    excerpt(line)
                )));
            }
        }
        if self.records.len() > before {
            lines.count_record()?;
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<Record>> {
        let query = self
            .records
            .first()
            .ok_or_else(|| Error::new("the alignment has no sequences"))?;
        match self
            .records
            .iter()
            .find(|record| record.text.len() != query.text.len())
        {
            Some(ragged) => {
                Err(Error::new("this row is not as long as the first").at_line(ragged.line))
            }
            None => Ok(self.records),
        }
    }
}
