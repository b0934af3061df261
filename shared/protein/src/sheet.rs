//! A table of named columns, as a spreadsheet saves it or a person types it.

use crate::text::{Lines, excerpt};
use crate::{Error, Result};

const SEPARATORS: [u8; 5] = *b"\t,;| ";
/// Lines of title and notes that may come before the header.
const MAX_PREAMBLE: usize = 50;
const MAX_BYTES: u64 = 512 << 20;

/// The names that a column may have, the likeliest first. Case, blanks and marks do not count.
pub type Names<'a> = &'a [&'a str];

/// Whether a line is the header of the table that is looked for.
pub type Accepts = fn(&Header) -> bool;

pub struct Sheet {
    name: String,
    header: Header,
    /// The lines after the header.
    body: Vec<u8>,
}

pub struct Header {
    line: u64,
    separator: u8,
    cells: Vec<String>,
}

pub struct Row<'a> {
    pub line: u64,
    cells: &'a csv::ByteRecord,
}

impl Row<'_> {
    /// Empty where the row ends early.
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).unwrap_or_default()
    }

    pub fn text(&self, column: usize) -> String {
        String::from_utf8_lossy(self.cell(column)).trim().to_owned()
    }

    /// A row with no id is named after its line.
    pub fn id(&self, column: Option<usize>) -> String {
        let id = column.map(|column| self.text(column));
        (id.filter(|id| !id.is_empty())).unwrap_or_else(|| format!("line{}", self.line))
    }
}

impl Sheet {
    /// Whether the text starts as such a table.
    pub fn begins(head: &[u8], accepts: Accepts) -> bool {
        let lines = head.split(|byte| b"\r\n".contains(byte));
        let mut lines = lines.take_while(|line| !line.starts_with(b">") && !line.starts_with(b"{"));
        lines.any(|line| Header::parse(line, 0, accepts).is_some())
    }

    /// The header is the first line that is accepted. `wanted` says what it must have.
    pub fn read(lines: Lines, accepts: Accepts, wanted: &str) -> Result<Self> {
        let mut lines = lines.limit(MAX_BYTES);
        let name = lines.name().to_owned();
        let head = lines.peek(4)?;
        if head == b"PK\x03\x04" || head == b"\xd0\xcf\x11\xe0" {
            let cause = "this is a spreadsheet's own format; save it as CSV or tab-separated text";
            return Err(Error::new(cause).in_file(name));
        }
        let mut header = None;
        for _ in 0..MAX_PREAMBLE {
            if header.is_none() && lines.advance_to_text()? {
                header = Header::parse(lines.line(), lines.number(), accepts);
            }
        }
        let cause = format!("found no header with {wanted}");
        let header = header.ok_or_else(|| Error::new(cause).in_file(&name))?;
        let mut body = Vec::new();
        while lines.advance()? {
            body.extend_from_slice(lines.line());
            body.push(b'\n');
        }
        Ok(Self { name, header, body })
    }

    pub fn column(&self, names: Names) -> Result<Option<usize>> {
        match self.header.find(names)[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            [column, ..] => {
                let name = excerpt(self.header.cells[column].as_bytes());
                Err(self.error(format!("two columns are named \"{name}\"")))
            }
        }
    }

    pub fn width(&self) -> usize {
        self.header.width()
    }

    pub fn require(&self, names: Names) -> Result<usize> {
        let missing = || self.error(format!("no column is named \"{}\"", names[0]));
        self.column(names)?.ok_or_else(missing)
    }

    /// Skips rows that are empty, comments or the header again, and locates `take`'s errors.
    pub fn rows(&self, mut take: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let mut reader = reader(self.header.separator, &self.body);
        let (mut cells, mut line, mut counted) = (csv::ByteRecord::new(), self.header.line + 1, 0);
        loop {
            // The reader's own line count leaves out the blank lines that it skips.
            let end = reader.position().byte() as usize;
            let start = end + self.body[end..].iter().take_while(|&&b| b == b'\n').count();
            line += self.body[counted..start]
                .iter()
                .filter(|&&b| b == b'\n')
                .count() as u64;
            counted = start;
            let locate = |error: Error| error.at_line(line).in_file(&self.name);
            if !(reader.read_byte_record(&mut cells)).map_err(|e| locate(Error::new(e)))? {
                return Ok(());
            }
            if self.header.separator == b' ' {
                cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
            }
            let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
            let filled = cells.iter().filter(|cell| !is_blank(cell)).count();
            let names = self.header.cells.iter();
            let is_header = (cells.iter().zip(names)).all(|(c, n)| c.trim_ascii() == n.as_bytes());
            if filled == 0 || is_header || cells[0].starts_with(b"#") && filled == 1 {
                continue;
            }
            if !cells.iter().skip(self.header.cells.len()).all(is_blank) {
                return Err(locate(Error::new("the row has more cells than the header")));
            }
            take(Row {
                line,
                cells: &cells,
            })
            .map_err(locate)?;
        }
    }

    fn error(&self, cause: String) -> Error {
        Error::new(cause)
            .at_line(self.header.line)
            .in_file(&self.name)
    }
}

impl Header {
    pub(crate) fn parse(text: &[u8], line: u64, accepts: Accepts) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let cells = reader(separator, text).byte_records().next()?.ok()?;
            let cells = cells
                .iter()
                .filter(|cell| separator != b' ' || !cell.is_empty());
            let cells = cells.map(|cell| String::from_utf8_lossy(cell.trim_ascii()).into());
            let header = Self {
                line,
                separator,
                cells: cells.collect(),
            };
            accepts(&header).then_some(header)
        })
    }

    pub fn has(&self, names: Names) -> bool {
        !self.find(names).is_empty()
    }

    /// Whether only blanks part its cells, as they would a title's words.
    pub fn is_spaced(&self) -> bool {
        self.separator == b' '
    }

    pub(crate) fn width(&self) -> usize {
        self.cells.len()
    }

    /// The columns with the first of the names that any has.
    fn find(&self, names: Names) -> Vec<usize> {
        let plain = |text: &str| {
            text.to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), "")
        };
        let named = |name: &&str| -> Vec<usize> {
            (0..self.cells.len())
                .filter(|&at| plain(&self.cells[at]) == plain(name))
                .collect()
        };
        (names.iter().map(named).find(|found| !found.is_empty())).unwrap_or_default()
    }
}

fn reader(separator: u8, text: &[u8]) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true);
    builder.from_reader(text)
}
