//! The Stockholm format.

use std::collections::HashMap;

use super::Alignment;
use crate::fasta::Record;
use crate::text::{Lines, excerpt, words};
use crate::{Error, Result};

/// Reads each alignment in a file. Its first sequence is the query.
pub fn read(lines: &mut Lines) -> Result<Vec<Alignment>> {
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
            let before = rows.records.len();
            rows.add(line, lines.number())
                .map_err(|error| lines.locate(error))?;
            if rows.records.len() > before {
                lines.count_record()?;
            }
        }
    }
    if rows.is_some() {
        return Err(lines.error("the alignment is cut short: its closing \"//\" is missing"));
    }
    Ok(alignments)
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
    fn add(&mut self, line: &[u8], number: u64) -> Result<()> {
        match words(line).take(3).collect::<Vec<_>>()[..] {
            [] => self.in_block = HashMap::new(),
            [[b'#', ..], ..] => {}
            [name, text] => {
                let seen = self.in_block.entry(name.to_vec()).or_default();
                let rows = self.by_name.entry(name.to_vec()).or_default();
                if *seen == rows.len() {
                    rows.push(self.records.len());
                    self.records.push(Record::new(name, number));
                }
                self.records[rows[*seen]].extend(text)?;
                *seen += 1;
            }
            _ => {
                return Err(Error::new(format!(
                    "expected a name and a row, found \"{}\"",
                    excerpt(line)
                )));
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Alignment> {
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
            None => Alignment::new(&self.records),
        }
    }
}
