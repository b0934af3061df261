//! Lines of text from a file, a pipe or memory, gzipped or not, within limits.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

pub use crate::error::excerpt;
use crate::{Error, Result};

/// Room for the corpus record of the longest chain.
const MAX_LINE_BYTES: usize = 16 << 20;
/// Real files expand 4 to 50 times; a decompression bomb expands about 1000 times.
const MAX_EXPANSION: u64 = 200;
const EXPANSION_ALLOWANCE: u64 = 8 << 20;
/// Enough for a title or a long comment above the first line that tells a format.
pub const HEAD_BYTES: u64 = 8 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// A named source of numbered lines, which may end in LF, CRLF or CR.
pub struct Lines<'a> {
    name: String,
    source: Box<dyn BufRead + Send + 'a>,
    line: Vec<u8>,
    number: u64,
    after_cr: bool,
    bytes_read: u64,
    max_bytes: u64,
    records: usize,
    max_records: usize,
}

impl<'a> Lines<'a> {
    /// Opens a file, or stdin for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("stdin", io::stdin());
        }
        let file = File::open(path).map_err(|error| Error::new(error).in_file(path.display()))?;
        Self::new(path.display(), file)
    }

    /// `name` is what errors call the source.
    pub fn new(name: impl Display, source: impl Read + Send + 'a) -> Result<Self> {
        let bytes = decompress(source).map_err(|error| Error::new(error).in_file(&name))?;
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Self {
            name: name.to_string(),
            source: Box::new(BufReader::with_capacity(BUFFER_BYTES, text)),
            line: Vec::new(),
            number: 0,
            after_cr: false,
            bytes_read: 0,
            max_bytes: u64::MAX,
            records: 0,
            max_records: usize::MAX,
        })
    }

    /// Refuses a source with more than this much text, after decompression.
    pub fn limit(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Refuses a source with more than this many sequences.
    pub fn limit_records(self, max_records: usize) -> Self {
        Self {
            max_records,
            ..self
        }
    }

    /// For readers that hold every record: a tiny one takes far more memory than text.
    pub(crate) fn count_record(&mut self) -> Result<()> {
        self.records += 1;
        if self.records > self.max_records {
            return Err(self.error(format!(
                "holds more than the limit of {} records",
                self.max_records
            )));
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The current line, without its end.
    pub fn line(&self) -> &[u8] {
        &self.line
    }

    /// The current line's number, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Moves to the next line; false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        self.read_line()
            .map_err(|error| Error::new(error).in_file(&self.name))
    }

    /// Moves to the next line that is not blank; false at the end.
    pub fn advance_to_text(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The start of the unread text, left unread: enough to tell the format by.
    pub fn peek(&mut self, bytes: u64) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(bytes as usize);
        let read = self.source.by_ref().take(bytes).read_to_end(&mut head);
        read.map_err(|error| Error::new(error).in_file(&self.name))?;
        let rest = std::mem::replace(&mut self.source, Box::new(io::empty()));
        self.source = Box::new(Cursor::new(head.clone()).chain(rest));
        Ok(head)
    }

    /// An error at the current line.
    pub fn error(&self, cause: impl Display) -> Error {
        self.locate(Error::new(cause))
    }

    pub fn locate(&self, error: Error) -> Error {
        error.at_line(self.number).in_file(&self.name)
    }

    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        loop {
            let buffer = self.source.fill_buf()?;
            let Some(&first) = buffer.first() else {
                self.number += u64::from(!self.line.is_empty());
                return Ok(!self.line.is_empty());
            };
            if std::mem::take(&mut self.after_cr) && first == b'\n' {
                self.source.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            self.line
                .extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_cr = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.source.consume(used);
            self.bytes_read += used as u64;
            self.check_limits()?;
            if end.is_some() {
                self.number += 1;
                return Ok(true);
            }
        }
    }

    fn check_limits(&self) -> io::Result<()> {
        let fault = if self.line.len() > MAX_LINE_BYTES {
            let (line, limit) = (self.number + 1, MAX_LINE_BYTES >> 20);
            format!("line {line} is longer than the limit of {limit} MiB")
        } else if self.bytes_read > self.max_bytes {
            format!(
                "holds more than the limit of {} bytes of text",
                self.max_bytes
            )
        } else {
            return Ok(());
        };
        Err(io::Error::other(fault))
    }
}

fn decompress<'a>(mut source: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut magic = Vec::with_capacity(2);
    source.by_ref().take(2).read_to_end(&mut magic)?;
    let gzipped = magic == [0x1f, 0x8b];
    let source = Cursor::new(magic).chain(source);
    if !gzipped {
        return Ok(Box::new(source));
    }
    // `Take` is here to count the compressed bytes.
    let counted = BufReader::with_capacity(BUFFER_BYTES, source).take(u64::MAX);
    Ok(Box::new(Gunzip {
        decoder: MultiGzDecoder::new(counted),
        produced: 0,
    }))
}

struct Gunzip<R> {
    decoder: MultiGzDecoder<io::Take<R>>,
    produced: u64,
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error| io::Error::other(format!("truncated or damaged gzip data: {error}"));
        let count = self.decoder.read(buffer).map_err(damaged)?;
        self.produced += count as u64;
        let consumed = u64::MAX - self.decoder.get_ref().limit();
        if self.produced > EXPANSION_ALLOWANCE + MAX_EXPANSION * consumed {
            return Err(io::Error::other(format!(
                "expands to over {MAX_EXPANSION} times its size, like a decompression bomb; \
                 if it is real data, gunzip it first"
            )));
        }
        Ok(count)
    }
}

/// A line without what word processors and web pages put into it: non-breaking and invisible
/// spaces, and typographic dashes.
pub fn plain(line: &[u8]) -> Cow<'_, [u8]> {
    if line.is_ascii() {
        return line.into();
    }
    let mut text = String::with_capacity(line.len());
    for chunk in line.utf8_chunks() {
        text.extend(chunk.valid().chars().filter_map(|c| match c {
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
            '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
            _ if c.is_whitespace() && !c.is_ascii() => Some(' '),
            _ => Some(c),
        }));
        // What is not UTF-8 is taken for Latin-1.
        let latin = |&byte| if byte == 0xa0 { ' ' } else { char::from(byte) };
        text.extend(chunk.invalid().iter().map(latin));
    }
    text.into_bytes().into()
}

/// `text` as a TSV field that a spreadsheet shows as text and never runs as a formula.
pub fn tsv_field(text: &str) -> String {
    field(text, '\t')
}

/// The same, between any separators.
pub fn field(text: &str, separator: char) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let text = if formula { "'" } else { "" }.to_owned() + &text.replace(char::is_control, " ");
    // Where the comma is the decimal mark, a spreadsheet parts a CSV file at semicolons.
    if text.contains(['"', separator]) || (separator == ',' && text.contains(';')) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

/// The words of a line.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

pub fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<String>> {
        let mut lines = Lines::new("f", bytes)?;
        lines.peek(3)?;
        let mut all = Vec::new();
        while lines.advance()? {
            all.push(String::from_utf8_lossy(lines.line()).into_owned());
        }
        assert_eq!(lines.number(), all.len() as u64);
        Ok(all)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn line_ends_marks_and_compression_make_no_difference() {
        let utf16: Vec<u8> = "\u{feff}a\r\n\r\nb"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let two_members = [gzip(b"a\n\n"), gzip(b"b\n")].concat();
        let marked = "\u{feff}a\n\nb".as_bytes();
        for bytes in [
            b"a\n\nb\n",
            &b"a\r\n\r\nb\r\n"[..],
            b"a\r\rb",
            marked,
            &utf16,
            &two_members,
        ] {
            assert_eq!(read(bytes).unwrap(), ["a", "", "b"]);
        }
    }

    #[test]
    fn truncated_gzip_is_an_error() {
        let whole = gzip(b"some text\n");
        let error = read(&whole[..whole.len() - 3]).unwrap_err().to_string();
        assert!(error.starts_with("f: truncated or damaged gzip"), "{error}");
    }

    #[test]
    fn bombs_are_refused() {
        let endless_line = vec![b'A'; MAX_LINE_BYTES + 1];
        assert!(
            read(&endless_line)
                .unwrap_err()
                .to_string()
                .contains("line 1 is longer")
        );
        let mut line = vec![b'A'; 1 << 20];
        line.push(b'\n');
        assert!(
            read(&gzip(&line).repeat(1000))
                .unwrap_err()
                .to_string()
                .contains("bomb")
        );
    }
}
