//! RCSB's `ss.txt` and `ss_dis.txt`: records named `101M:A:sequence`, `:secstr` and `:disorder`.

use crate::fasta::Record;
use crate::{Chain, Error, Result};

pub fn begins_chain(record: &Record) -> bool {
    record.id.ends_with(":sequence")
}

pub fn unlabelled(sequence: &Record) -> Result<Chain> {
    let id = sequence.id.trim_end_matches(":sequence").replace(':', "_");
    Chain::new(id, sequence.letters()).map_err(|error| error.at_line(sequence.line))
}

/// One chain's records, the sequence first. `None` for a nucleic acid.
pub fn chain(records: &[Record]) -> Result<Option<Chain>> {
    let sequence = &records[0];
    let name = sequence.id.trim_end_matches(":sequence");
    let chain = unlabelled(sequence)?;
    let fault = |record: &Record, cause| chain.error(cause).at_line(record.line);
    let is = |record: &Record, kind| record.id.strip_prefix(name) == Some(kind);
    let (secstr, disorder) = match &records[1..] {
        [secstr] if is(secstr, ":secstr") => (secstr, None),
        [secstr, disorder] if is(secstr, ":secstr") && is(disorder, ":disorder") => {
            (secstr, Some(disorder))
        }
        _ => {
            return Err(fault(
                sequence,
                "expected its :secstr record next, then at most its :disorder record",
            ));
        }
    };
    let mut letters = labels(sequence, secstr)
        .ok_or_else(|| fault(secstr, "the labels do not line up with the sequence"))?;
    if letters.trim_ascii().is_empty()
        && chain
            .seq()
            .bytes()
            .all(|letter| b"ACGTUINX".contains(&letter))
    {
        return Ok(None);
    }
    let mut resolved = None;
    if let Some(disorder) = disorder {
        let marks = disorder.letters();
        if marks.len() != letters.len() {
            return Err(fault(
                disorder,
                "the disorder record is not as long as the sequence",
            ));
        }
        resolved = Some(marks.iter().map(|&mark| mark == b'-').collect());
        letters
            .iter_mut()
            .zip(marks)
            .filter(|(_, mark)| *mark != b'-')
            .for_each(|(letter, _)| *letter = b'?');
    }
    let chain = match resolved {
        Some(resolved) => chain.with_resolved(resolved)?,
        None => chain,
    };
    chain
        .with_labels(letters)
        .map(Some)
        .map_err(|error: Error| error.at_line(secstr.line))
}

/// A blank is coil, and editors strip or add blanks at a line's end, so each line of labels is cut
/// or padded to its line of the sequence.
fn labels(sequence: &Record, secstr: &Record) -> Option<Vec<u8>> {
    if secstr.text.len() == sequence.letters().len() {
        return Some(secstr.text.clone());
    }
    let (mut letters, mut lines) = (Vec::new(), secstr.lines());
    for width in sequence.lines().map(|line| line.trim_ascii().len()) {
        let line = lines
            .next()
            .or((width == 0).then_some(&[]))?
            .trim_ascii_end();
        letters.extend(line);
        letters.resize(letters.len() + width.checked_sub(line.len())?, b' ');
    }
    lines
        .all(|line| line.trim_ascii().is_empty())
        .then_some(letters)
}
