//! Sequences with no `>` header, as people paste them: numbered or not, under a title or not.

use crate::Result;
use crate::fasta::Record;
use crate::residues::words::{BLOCK, LONGEST_WORD, is_in_blocks, is_text, is_word, runs};
use crate::text::{Lines, excerpt, number, plain, words};

const AMBIGUOUS: &str = "cannot tell where a sequence or its name begins and ends; put a line \
                         such as \">name\" above each sequence";

const MIN_PEPTIDE: usize = 5;

struct Line {
    text: Vec<u8>,
    number: u64,
    /// The first number on the line, or on a ruler above it.
    position: Option<usize>,
    residues: usize,
    after_blank: bool,
}

/// Whether a file that begins with these lines, and announces no format, holds sequences. A word
/// alone on a line, or a table of letters, is no sign of that.
pub(super) fn begins<'a>(lines: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
    let lines = lines.filter(|line| !is_comment(line) && runs(line).next().is_some());
    let sequences = lines.clone().filter(|line| is_sequence(line));
    let letters = |line| runs(line).map(<[u8]>::len).sum::<usize>();
    let is_telling =
        |line| letters(line) >= BLOCK || runs(line).any(|run| run.len() >= MIN_PEPTIDE);
    let count = lines.clone().count();
    let is_mostly = 2 * sequences.clone().count() >= count
        || 2 * sequences.clone().map(letters).sum::<usize>() >= lines.map(letters).sum();
    is_mostly
        && sequences
            .into_iter()
            .any(|line| count == 1 || is_telling(line))
}

fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b";")
}

/// Whether a line is nothing but residues and their numbers.
fn is_sequence(line: &[u8]) -> bool {
    is_residues(line) && !is_word(line)
}

fn is_residues(line: &[u8]) -> bool {
    let is_sound = |word: &[u8]| {
        let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
        (digits == 0 || digits == word.len() || word.len() >= digits + BLOCK)
            && (word.iter()).all(|byte| byte.is_ascii_alphanumeric() || b"*.-:/".contains(byte))
    };
    line.iter().any(u8::is_ascii_alphabetic) && words(line).all(is_sound) && !is_text(line)
}

/// A sequence with no title is called `id`, with a number if there are several.
pub(super) fn read(source: &mut Lines, id: &str) -> Result<Vec<Record>> {
    let (lines, mut records) = (lines(source)?, Vec::<Record>::new());
    let mut before = None::<&Line>;
    for (index, line) in lines.iter().enumerate() {
        let next = lines.get(index + 1);
        let is_numbered = line.position.is_some()
            && before.is_some_and(|b| b.position.is_some() && line.continues(b));
        let is_title = !is_numbered && line.is_title(next, before.is_none() || line.after_blank);
        let begins = before.map_or(index == 0, |before| is_title || !line.continues(before));
        if begins {
            records.push(Record::new(b"", line.number));
        }
        let record = records.last_mut().expect("the first line begins one");
        if !is_title {
            record.extend(&line.text);
        } else if record.id.is_empty() {
            let title = excerpt(&line.text);
            let name = title.split(|c: char| c.is_whitespace() || ">:,".contains(c));
            record.id = Vec::from_iter(name.filter(|word| !word.is_empty())).join("_");
            record.guess = Some(format!("\"{title}\" read as a title, not as residues"));
        }
        before = (!is_title).then_some(line);
    }
    let count = records.len();
    for (number, record) in (1..).zip(&mut records) {
        judge(record);
        if record.id.is_empty() && count == 1 {
            record.id = id.to_owned();
        } else if record.id.is_empty() {
            record.id = format!("{id}_{number}");
            let guess = format!("read as sequence {number} of {count}, which have no headers");
            record.guess.get_or_insert(guess);
        }
    }
    Ok(records)
}

/// Refuses what may as well be a list of sequences, or a name beside its sequence.
fn judge(record: &mut Record) {
    let has_name = |line: &[u8]| {
        let lengths: Vec<usize> = runs(line).map(<[u8]>::len).collect();
        matches!(lengths[..], [first, second, ..] if first < BLOCK && first < second)
    };
    let widths = Vec::from_iter(record.lines().map(<[u8]>::len));
    let is_numbered = record.text.iter().any(u8::is_ascii_digit);
    if widths.is_empty() {
        record.fault = Some("these are words, with no sequence below them".into());
    } else if !record.is_laid_out() || record.lines().any(has_name) {
        record.fault = Some(AMBIGUOUS.into());
    } else if !is_numbered && widths.len() > 1 && widths.iter().all(|width| *width == widths[0]) {
        let guess = format!("{} lines of one length read as one sequence", widths.len());
        record.guess.get_or_insert(guess);
    }
}

/// The lines that have letters, less comments.
fn lines(source: &mut Lines) -> Result<Vec<Line>> {
    let (mut lines, mut ruler, mut after_blank) = (Vec::new(), None, false);
    while source.advance()? {
        let text = plain(source.line()).trim_ascii().to_vec();
        let position = words(&text).find_map(number::<usize>);
        let residues = runs(&text).map(<[u8]>::len).sum();
        if is_comment(&text) {
            continue;
        } else if !text.iter().any(u8::is_ascii_alphabetic) {
            (ruler, after_blank) = (position, after_blank || position.is_none());
            continue;
        }
        source.count_record()?;
        lines.push(Line {
            position: position.or(ruler.take()),
            after_blank: std::mem::take(&mut after_blank),
            number: source.number(),
            text,
            residues,
        });
    }
    Ok(lines)
}

impl Line {
    /// A line that does not open a paragraph may be the short
    /// end of a sequence, so more is asked of it.
    fn is_title(&self, next: Option<&Line>, opens: bool) -> bool {
        let text = &self.text;
        if is_in_blocks(text) || runs(text).any(|run| run.len() >= LONGEST_WORD) {
            return false;
        }
        let heads = next
            .is_some_and(|next| !next.after_blank && next.residues >= self.residues + LONGEST_WORD);
        match opens {
            true => {
                heads
                    || !is_sequence(text)
                    || (next.is_some() && is_word(&text.to_ascii_lowercase()))
            }
            false => is_text(text) || (heads && !is_sequence(text)),
        }
    }

    /// Numbering that runs on joins lines across blank ones, and numbering that restarts parts them.
    fn continues(&self, before: &Line) -> bool {
        match (before.position, self.position) {
            (Some(earlier), Some(own)) => own
                .checked_sub(earlier)
                .is_some_and(|step| step == before.residues || step == self.residues),
            // A ruler has no mark for a last few residues.
            (Some(_), None) if self.residues < BLOCK => true,
            _ => !self.after_blank,
        }
    }
}
