//! Streams a corpus, parsing one batch of lines on all cores while the next is read.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::record::{self, Parsed};
use crate::input::extension::id_from_name;
use crate::text::{HEAD_BYTES, Lines};
use crate::{Chain, Error, Result, table};

const BATCH_BYTES: usize = 512 << 10;

/// Reads a whole corpus.
pub fn read(path: &Path) -> Result<Vec<Chain>> {
    Reader::open(path)?.collect()
}

/// A corpus's chains, in order. It ends after its first error; a corpus with no chains is one.
pub struct Reader<'a> {
    lines: Lines<'a>,
    /// Absent until the first read.
    unparsed: Option<Batch>,
    parsed: std::vec::IntoIter<(u64, Parsed)>,
    line: u64,
    failed: bool,
}

#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    lines: Vec<(u64, Range<usize>)>,
    /// What stopped the reading, to be reported after these lines.
    fault: Option<Error>,
}

impl<'a> Reader<'a> {
    /// Opens a file, or stdin for `-`. A table of chains will do for a corpus.
    pub fn open(path: &Path) -> Result<Self> {
        let mut lines = Lines::open(path)?;
        let (name, head) = (lines.name().to_owned(), lines.peek(HEAD_BYTES)?);
        let head = head
            .split(|byte| b"\r\n".contains(byte))
            .filter(|line| !line.trim_ascii().is_empty());
        if !head
            .clone()
            .zip(head.skip(1))
            .any(|(line, next)| table::begins(line, next))
        {
            return Ok(Self::new(lines));
        }
        let (rows, notes) = table::read(lines, id_from_name(&name))?;
        (notes.into_iter()).for_each(|note| tracing::warn!("{}", note.in_file(&name)));
        let parsed = Vec::from_iter(rows.into_iter().map(|(line, chain)| (line, Ok(chain))));
        Ok(Self {
            parsed: parsed.into_iter(),
            ..Self::new(Lines::new(name, std::io::empty())?)
        })
    }

    pub fn new(lines: Lines<'a>) -> Self {
        Self {
            lines,
            unparsed: None,
            parsed: Vec::new().into_iter(),
            line: 0,
            failed: false,
        }
    }

    /// Adds the file and line of the latest chain to a caller's complaint about it.
    pub fn locate(&self, error: Error) -> Error {
        error.at_line(self.line).in_file(self.lines.name())
    }

    /// For a caller that goes on past a record that is sound JSON but no chain: the inner error.
    pub fn next_record(&mut self) -> Option<Result<Result<Chain>>> {
        if self.failed {
            return None;
        }
        if self.parsed.len() == 0
            && let Err(error) = self.refill()
        {
            self.failed = true;
            return Some(Err(error));
        }
        let (line, record) = self.parsed.next()?;
        (self.line, self.failed) = (line, record.is_err());
        let locate = |error| self.locate(error);
        Some(record.map(|chain| chain.map_err(locate)).map_err(locate))
    }

    fn refill(&mut self) -> Result<()> {
        let mut batch = self
            .unparsed
            .take()
            .unwrap_or_else(|| Batch::read(&mut self.lines));
        if batch.lines.is_empty() {
            self.unparsed = Some(Batch::default());
            return match batch.fault {
                Some(fault) => Err(fault),
                None if self.line == 0 => {
                    Err(Error::new("holds no chains").in_file(self.lines.name()))
                }
                None => Ok(()),
            };
        }
        let fault = batch.fault.take();
        let (next, parsed) = rayon::join(
            || match fault {
                None if batch.text.len() >= BATCH_BYTES => Batch::read(&mut self.lines),
                fault => Batch {
                    fault,
                    ..Batch::default()
                },
            },
            || batch.parse(),
        );
        self.unparsed = Some(next);
        self.parsed = parsed.into_iter();
        Ok(())
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Chain>;

    fn next(&mut self) -> Option<Self::Item> {
        let chain = self.next_record()?.flatten();
        self.failed = chain.is_err();
        Some(chain)
    }
}

impl Batch {
    fn read(lines: &mut Lines) -> Self {
        let mut batch = Self::default();
        while batch.text.len() < BATCH_BYTES {
            let advanced = lines.advance_to_text();
            let counted = |more| match more {
                true => lines.count_record().map(|()| true),
                false => Ok(false),
            };
            match advanced.and_then(counted) {
                Ok(true) => {
                    let start = batch.text.len();
                    batch.text.extend_from_slice(lines.line());
                    batch.lines.push((lines.number(), start..batch.text.len()));
                }
                end => {
                    batch.fault = end.err();
                    break;
                }
            }
        }
        batch
    }

    fn parse(&self) -> Vec<(u64, Parsed)> {
        let parse = |(number, range): &(u64, Range<usize>)| {
            (*number, record::parse(&self.text[range.clone()]))
        };
        self.lines.par_iter().map(parse).collect()
    }
}
