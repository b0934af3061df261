//! Tells words from residues, by their lengths, their case, and the O and U that proteins lack.

use super::three_letter;
use crate::fasta::record::Record;
use crate::text::words;

/// A number touches the residues that it counts only in a block at least this long. Elsewhere, as
/// in `1UBI`, it is part of a name.
pub(crate) const BLOCK: usize = 10;
/// A run of this many letters is no word.
pub(crate) const LONGEST_WORD: usize = 20;

/// The record's first line of words, if it has one.
pub(super) fn find(record: &Record) -> Option<&[u8]> {
    let mut lines = record.lines().filter(|line| runs(line).next().is_some());
    let is_name = |line: &[u8]| {
        let is_alone = lines.clone().nth(1).is_none();
        is_word(line) || (!is_alone && line.len() < BLOCK && is_word(&line.to_ascii_lowercase()))
    };
    let first = lines.clone().next().filter(|line| is_name(line));
    // The last line of a sequence in blocks may be too short to show it.
    let in_blocks = is_in_blocks(&record.lines().collect::<Vec<_>>().join(&b' '));
    first.or_else(|| lines.find(|line| is_rich_in_o(line) || (!in_blocks && is_phrase(line))))
}

/// What spreadsheets and scripts write for an empty cell.
pub(super) fn is_placeholder(text: &[u8]) -> bool {
    let mut known = "na n/a nan null none nil missing unknown tbd".split(' ');
    known.any(|word| word.as_bytes().eq_ignore_ascii_case(text.trim_ascii()))
}

/// A word on a line of its own, among or after the lines of a sequence.
pub(super) fn find_stray(record: &Record) -> Option<&[u8]> {
    let short = record.lines().filter(|line| is_short(line));
    short.clone().next()?;
    let mut long = (record.lines()).filter(|line| !is_short(line) && letter_count(line) > 0);
    long.clone().next()?;
    let has_lower = |line: &[u8]| line.iter().any(u8::is_ascii_lowercase);
    let (is_upper, is_ragged) = (!long.any(has_lower), is_ragged(record));
    short.into_iter().find(|line| {
        let word = line.trim_ascii().to_ascii_lowercase();
        (is_upper && has_lower(line)) || (is_ragged && (word == b"end" || is_word(&word)))
    })
}

/// Whether a line could be one word.
fn is_short(line: &[u8]) -> bool {
    line.trim_ascii().len() < LONGEST_WORD && runs(line).count() == 1
}

fn letter_count(line: &[u8]) -> usize {
    runs(line).map(<[u8]>::len).sum()
}

/// Whether wrapping does not explain the lengths of the lines.
fn is_ragged(record: &Record) -> bool {
    let mut counts = Vec::from_iter(record.lines().map(letter_count).filter(|&count| count > 0));
    counts.pop();
    counts.iter().any(|&count| count != counts[0]) || !record.is_laid_out()
}

/// Whether the residues are parted as no program lays them out: by uneven blanks, by an empty
/// line, or by a line that is short enough to be a word.
pub(super) fn has_stray_breaks(record: &Record) -> bool {
    let lines = Vec::from_iter(record.lines().map(<[u8]>::trim_ascii));
    let is_uneven = |line: &&[u8]| {
        line.iter().any(u8::is_ascii_whitespace) && runs(line).nth(1).is_some() && !is_even(line)
    };
    let paragraphs = lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty());
    let is_headed = matches!(lines[..], [first, second, ..] if (1..LONGEST_WORD.min(second.len())).contains(&first.len()));
    lines.iter().any(is_uneven)
        || (lines.iter().any(|line| is_short(line)) && is_ragged(record))
        || ((is_headed || paragraphs.count() > 1) && !record.is_laid_out())
}

/// One word that is capitalised, or in lower case with a letter that proteins lack.
pub(crate) fn is_word(line: &[u8]) -> bool {
    let [word] = runs(line).take(2).collect::<Vec<_>>()[..] else {
        return false;
    };
    let is_capitalised = word.len() > 3
        && word[0].is_ascii_uppercase()
        && word[1..].iter().all(u8::is_ascii_lowercase);
    word.len() < LONGEST_WORD && (is_capitalised || word.iter().any(|l| b"jou".contains(l)))
}

/// Words, whether one or several.
pub(crate) fn is_text(line: &[u8]) -> bool {
    (is_rich_in_o(line) || is_phrase(line)) && three_letter::read(line).is_none()
}

/// Pyrrolysine is in a few proteins, once.
fn is_rich_in_o(line: &[u8]) -> bool {
    let count = line.iter().filter(|letter| b"Oo".contains(letter)).count();
    count >= 2 && 10 * count >= letter_count(line)
}

fn is_phrase(line: &[u8]) -> bool {
    let is_single = runs(line).nth(1).is_none() || words(line).nth(1).is_none();
    if is_single || is_in_blocks(line) {
        return false;
    }
    let has_lower = |run: &[u8]| run.iter().any(u8::is_ascii_lowercase);
    let longest = runs(line).map(<[u8]>::len).max().unwrap_or(0);
    match (runs(line).any(has_lower), runs(line).all(has_lower)) {
        (true, false) => true,
        (false, _) if !line.contains(&b'O') => longest < 10 && !is_even(line),
        _ => longest < LONGEST_WORD,
    }
}

/// Two or three words may be of one length by chance, but seldom of ten letters.
pub(crate) fn is_in_blocks(line: &[u8]) -> bool {
    let (count, width) = (runs(line).count(), runs(line).next().map_or(0, <[u8]>::len));
    is_even(line) && (count >= 4 || (count >= 2 && width % 10 == 0))
}

/// Whether the runs are of one length, but for a shorter last one.
fn is_even(line: &[u8]) -> bool {
    let lengths: Vec<usize> = runs(line).map(<[u8]>::len).collect();
    lengths.split_last().is_some_and(|(last, others)| {
        (others.iter()).all(|length| *length == lengths[0] && length >= last)
    })
}

/// What stands between the blanks and numbers of a line, less any closing stop mark.
pub(crate) fn runs(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(|byte| byte.is_ascii_whitespace() || byte.is_ascii_digit())
        .map(|run| run.strip_suffix(b"*").unwrap_or(run))
        .filter(|run| {
            run.iter()
                .any(|byte| byte.is_ascii_alphabetic() || *byte == b'-')
        })
}
