//! Tells what a FASTA-shaped file holds: sequences, labels, both, or an alignment.

use super::{Entry, alignment_entries, has_extension};
use crate::fasta::{self, Record};
use crate::text::Lines;
use crate::{Chain, Error, Labels, Result, alignment, rcsb};

pub const ALIGNMENT_EXTENSIONS: [&str; 8] =
    ["a3m", "a2m", "afa", "aln", "msa", "sto", "sth", "stk"];
pub const LABEL_EXTENSIONS: [&str; 8] = [
    "ss", "ss3", "ss8", "dssp", "sec", "secstr", "label", "labels",
];

/// Nearly every DSSP letter is an amino acid too, so a shorter string could be either.
const MIN_TELLING_LABELS: usize = 12;
const MIN_TELLING_BASES: usize = 30;

pub(super) fn read(mut lines: Lines, emit: &mut dyn FnMut(Entry)) -> Result<()> {
    let name = lines.name().to_owned();
    if is_complex(&lines.peek(64)?) {
        return Err(Error::new(
            "this is ColabFold's alignment of a complex; give one alignment for each chain",
        ));
    }
    let mut reader = fasta::Reader::new(lines).peekable();
    if matches!(reader.peek(), Some(Ok(first)) if rcsb::begins_chain(first)) {
        return read_rcsb(reader, emit);
    }
    let mut records: Vec<Record> = reader.collect::<Result<_>>()?;
    let count = records.len();
    records.retain(|record| !alignment::is_annotation(record));
    let labelled = has_extension(&name, &LABEL_EXTENSIONS);
    let aligned = has_extension(&name, &ALIGNMENT_EXTENSIONS) || records.len() < count;
    if aligned || (!labelled && looks_aligned(&records)) {
        return alignment_entries(alignment::from_records(&records)?, &name, emit);
    }
    if records.iter().all(is_nucleic) {
        return Err(Error::new(
            "this is DNA or RNA; translate it to protein first",
        ));
    }
    let all_labels = records.iter().all(|record| is_labels(&record.text))
        && (labelled || records.iter().any(|record| is_surely_labels(&record.text)));
    let halves: Vec<_> = records.iter().map(sequence_and_labels).collect();
    let labels = records
        .iter()
        .zip(&halves)
        .filter_map(|(record, halves)| match halves {
            Some((_, labels)) => Some(labels.as_slice()),
            None => {
                (all_labels || is_surely_labels(&record.text)).then_some(record.text.as_slice())
            }
        });
    let coil = Coil::of(labels.flatten().copied());
    for (record, halves) in records.iter().zip(&halves) {
        let entry = if let Some((seq, labels)) = halves {
            Chain::new(&record.id, seq)
                .and_then(|chain| chain.with_labels(coil.spell(labels)))
                .map(Entry::from)
        } else if all_labels || labelled || is_surely_labels(&record.text) {
            let labels =
                Labels::new(coil.spell(&record.text)).map_err(|error| error.in_chain(&record.id));
            labels.map(|labels| Entry::Labels {
                id: record.id.clone(),
                labels,
            })
        } else {
            record.to_chain().map(Entry::from)
        };
        emit(entry.map_err(|error| error.at_line(record.line))?);
    }
    Ok(())
}

fn read_rcsb(
    records: impl Iterator<Item = Result<Record>>,
    emit: &mut dyn FnMut(Entry),
) -> Result<()> {
    // Two records for each chain in ss.txt, and three in ss_dis.txt.
    let (mut group, mut size) = (Vec::<Record>::new(), 2);
    for record in records {
        let record = record?;
        if !group.is_empty() && (group.len() > 3 || rcsb::begins_chain(&record)) {
            size = group.len();
            rcsb::chain(&group)?
                .into_iter()
                .for_each(|chain| emit(chain.into()));
            group.clear();
        }
        group.push(record);
    }
    if group.len() < size {
        emit(rcsb::unlabelled(&group[0])?.into());
        emit(Entry::Caveat(
            "the file is cut short, so its last chain has no labels",
        ));
    } else {
        size = group.len();
        rcsb::chain(&group)?
            .into_iter()
            .for_each(|chain| emit(chain.into()));
    }
    if size == 2 {
        emit(Entry::Caveat(
            "ss.txt writes residues missing from a structure as coil; ss_dis.txt tells them apart",
        ));
    }
    Ok(())
}

/// ColabFold opens with the chains' lengths and copy numbers, as in `#62,40\t1,1`.
fn is_complex(head: &[u8]) -> bool {
    let lengths = head
        .strip_prefix(b"#")
        .and_then(|rest| rest.split(|&byte| byte == b'\t').next());
    lengths.is_some_and(|text| {
        text.contains(&b',')
            && text
                .iter()
                .all(|&byte| byte == b',' || byte.is_ascii_digit())
    })
}

fn looks_aligned(records: &[Record]) -> bool {
    let has_gaps = |record: &Record| {
        record.text.iter().any(|letter| b"-.".contains(letter))
            && !is_labels(&record.text)
            && sequence_and_labels(record).is_none()
    };
    records.len() > 1
        && records
            .iter()
            .any(|record| record.after_nul || has_gaps(record))
}

fn is_nucleic(record: &Record) -> bool {
    let letters = record.letters().to_ascii_uppercase();
    letters.len() >= MIN_TELLING_BASES
        && letters.iter().all(|letter| b"ACGTUN".contains(letter))
        && b"ACG".iter().all(|base| letters.contains(base))
}

fn is_labels(text: &[u8]) -> bool {
    text.iter()
        .all(|letter| b"HGIEBTSPCLX?-._~ \t".contains(&letter.to_ascii_uppercase()))
}

/// Real labels come in runs, are mostly helix, strand and coil, and hold some coil. `GGGSGGGS`,
/// `HHHHHH` and `GCCSHPECSTHC` are peptides.
fn is_surely_labels(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let count = |letters: &[u8]| {
        text.iter()
            .filter(|letter| letters.contains(&letter.to_ascii_uppercase()))
            .count()
    };
    is_labels(text)
        && (text.len() >= MIN_TELLING_LABELS || count(b"?-_~") > 0)
        && 3 * text.chunk_by(PartialEq::eq).count() <= 2 * text.len()
        && count(b"CL?-._~ ") > 0
        && 2 * count(b"HECL?-._~ ") >= text.len()
}

/// The two halves of a record that has its sequence and then, from a new line, its labels.
fn sequence_and_labels(record: &Record) -> Option<(Vec<u8>, Vec<u8>)> {
    let lines = record.lines().map(<[u8]>::trim_ascii);
    let total: usize = lines.clone().map(<[u8]>::len).sum();
    let mut ends = lines.clone().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let middle = ends.find(|end| 2 * end == total)?;
    let mut seq: Vec<u8> = lines.flatten().copied().collect();
    let labels = seq.split_off(middle);
    (is_surely_labels(&labels) && !is_labels(&seq) && seq.iter().all(u8::is_ascii_alphabetic))
        .then_some((seq, labels))
}

/// Reads one string of labels, however it writes coil.
pub fn labels(text: &[u8]) -> Result<Labels> {
    Labels::new(Coil::of(text.iter().copied()).spell(text))
}

/// How a file of labels writes coil, which decides what its other marks mean.
#[derive(Clone, Copy, PartialEq)]
enum Coil {
    /// `C` or `L`. A dash or dot is then a residue with no label.
    Letter,
    /// A dash, dot or the like.
    Mark,
    /// Blanks are otherwise only layout.
    Blank,
}

impl Coil {
    fn of(letters: impl Iterator<Item = u8> + Clone) -> Self {
        let has = |wanted: &[u8]| letters.clone().any(|letter| wanted.contains(&letter));
        match (has(b"CLcl"), has(b"-._~")) {
            (true, _) => Self::Letter,
            (false, true) => Self::Mark,
            (false, false) => Self::Blank,
        }
    }

    fn spell(self, text: &[u8]) -> Vec<u8> {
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
