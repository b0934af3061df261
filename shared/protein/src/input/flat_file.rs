//! Whole records of GenPept and GenBank, UniProt and EMBL: keyword lines, a sequence, then `//`.

use crate::Result;
use crate::fasta::Record;
use crate::residues::nucleic;
use crate::text::{Lines, number, plain, words};

/// Lines that go on from an earlier one are indented at least this far.
const CONTINUATION: usize = 5;

/// Whether a line opens a record, or the sequence of one that was copied without its top.
pub(super) fn is_announced_by(line: &[u8]) -> bool {
    match words(line).collect::<Vec<_>>()[..] {
        [b"ORIGIN"] | [b"SQ", b"SEQUENCE" | b"Sequence", ..] => true,
        [b"LOCUS" | b"ID", ..] => stated_length(line).is_some(),
        _ => false,
    }
}

/// The length on a `LOCUS`, `ID` or `SQ` line, and whether it is in base pairs.
fn stated_length(line: &[u8]) -> Option<(usize, bool)> {
    let mut pairs = words(line).zip(words(line).skip(1));
    pairs.find_map(|(length, unit)| match unit {
        b"aa" | b"AA." | b"AA;" => Some((number(length)?, false)),
        b"bp" | b"BP." | b"BP;" => Some((number(length)?, true)),
        _ => None,
    })
}

struct Open {
    record: Record,
    length: Option<(usize, bool)>,
    in_sequence: bool,
}

/// A record that does not name itself is called `id`.
pub(super) fn read(lines: &mut Lines, id: &str, mut each: impl FnMut(Record)) -> Result<()> {
    let mut open = None::<Open>;
    while lines.advance_to_text()? {
        let line = plain(lines.line()).into_owned();
        let text = line.trim_ascii_start();
        let is_keyed = line.len() - text.len() < CONTINUATION;
        let mut fields = words(text);
        let (keyword, name) = (fields.next().filter(|_| is_keyed), fields.next());
        let is_first = matches!(keyword, Some(b"LOCUS" | b"ID"));
        let is_last = matches!(keyword, Some(b"ORIGIN" | b"SQ"));
        if is_first || text.starts_with(b"//") {
            open.take().map(Open::close).into_iter().for_each(&mut each);
        }
        if is_first || is_last {
            let name = name.filter(|_| is_first).unwrap_or(id.as_bytes());
            let open = open.get_or_insert_with(|| Open {
                record: Record::new(name.strip_suffix(b";").unwrap_or(name), lines.number()),
                length: None,
                in_sequence: false,
            });
            (open.length, open.in_sequence) = (open.length.or(stated_length(text)), is_last);
            lines.count_record()?;
            continue;
        }
        match (&mut open, keyword, name) {
            (Some(open), ..) if open.in_sequence => open.record.extend(text),
            // NCBI's FASTA has the same id.
            (Some(open), Some(b"VERSION"), Some(name)) => {
                open.record.id = String::from_utf8_lossy(name).into_owned();
            }
            (None, ..) if text.starts_with(b">") => {
                return Err(lines.error("FASTA begins here; keep it in a file of its own"));
            }
            _ => {}
        }
    }
    open.map(Open::close).into_iter().for_each(each);
    Ok(())
}

impl Open {
    fn close(self) -> Record {
        let (mut record, length) = (self.record, self.length);
        let found = record
            .text
            .iter()
            .filter(|byte| byte.is_ascii_alphabetic())
            .count();
        record.fault = match length {
            Some((_, true)) => Some(nucleic::CAUSE.into()),
            Some((stated, _)) if stated != found && record.fault.is_none() => Some(format!(
                "the record states {stated} residues but holds {found}"
            )),
            _ => record.fault,
        };
        record
    }
}
