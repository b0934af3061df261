//! Tells strings of states from sequences, and reads them however they write coil.

use crate::fasta::Record;
use crate::{Labels, Result};

/// Nearly every DSSP letter is an amino acid too, so a shorter string could be either.
const MIN_LIKELY: usize = 12;
const MIN_CERTAIN: usize = 20;
const COIL: &[u8] = b"CL?-._~ ";

pub(crate) fn is_labels(text: &[u8]) -> bool {
    text.iter()
        .all(|letter| b"HGIEBTSPCLX?-._~ \t".contains(&letter.to_ascii_uppercase()))
}

/// Real labels come in runs, are mostly helix, strand and coil, and hold some coil. `GGGSGGGS`,
/// `HHHHHH`, `GCCSHPECSTHC` and `GSSGLEHHHHHH` are peptides.
pub(crate) fn is_likely_labels(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    is_labels(text)
        && (text.len() >= MIN_LIKELY || count(text, b"?-_~") > 0)
        && 3 * text.chunk_by(PartialEq::eq).count() <= 2 * text.len()
        && (count(text, b"C?-._~ ") > 0 || ends_in_coil(text))
        && 2 * (count(text, b"HE") + count(text, COIL)) >= text.len()
}

/// Enough to set a record aside among sequences, where a peptide is the likelier.
pub(crate) fn is_surely_labels(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    is_likely_labels(text)
        && text.len() >= MIN_CERTAIN
        && ends_in_coil(text)
        && count(text, b"HE") > 0
}

/// DSSP gives a chain's first and last residues no state.
fn ends_in_coil(text: &[u8]) -> bool {
    matches!(text, [first, .., last] if count(&[*first, *last], COIL) == 2)
}

fn count(text: &[u8], letters: &[u8]) -> usize {
    let is_wanted = |letter: &&u8| letters.contains(&letter.to_ascii_uppercase());
    text.iter().filter(is_wanted).count()
}

/// The two halves of a record that has its sequence and then, from a new line, its labels.
pub(crate) fn sequence_and_labels(record: &Record) -> Option<(Vec<u8>, Vec<u8>)> {
    let lines = record.lines().map(<[u8]>::trim_ascii);
    let total: usize = lines.clone().map(<[u8]>::len).sum();
    let mut ends = lines.clone().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let middle = ends.find(|end| 2 * end == total)?;
    let mut seq: Vec<u8> = lines.flatten().copied().collect();
    let labels = seq.split_off(middle);
    (is_likely_labels(&labels) && !is_labels(&seq) && seq.iter().all(u8::is_ascii_alphabetic))
        .then_some((seq, labels))
}

/// Reads one string of labels, however it writes coil.
pub fn labels(text: &[u8]) -> Result<Labels> {
    Labels::new(Coil::of(text.iter().copied()).spell(text))
}

/// How a file of labels writes coil, which decides what its other marks mean.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coil {
    /// `C` or `L`. A dash or dot is then a residue with no label.
    Letter,
    /// A dash, dot or the like.
    Mark,
    /// Blanks are otherwise only layout.
    Blank,
}

impl Coil {
    pub fn of(letters: impl Iterator<Item = u8> + Clone) -> Self {
        let has = |wanted: &[u8]| letters.clone().any(|letter| wanted.contains(&letter));
        match (has(b"CLcl"), has(b"-._~")) {
            (true, _) => Self::Letter,
            (false, true) => Self::Mark,
            (false, false) => Self::Blank,
        }
    }

    pub fn spell(self, text: &[u8]) -> Vec<u8> {
        let spelt = text.iter().filter_map(|&letter| match letter {
            b' ' | b'\t' if self != Self::Blank => None,
            b'-' | b'.' if self == Self::Letter => Some(b'?'),
            b'.' => Some(b'C'),
            b'X' | b'x' => Some(b'?'),
            _ => Some(letter),
        });
        spelt.collect()
    }
}
