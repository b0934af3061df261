//! A record's chains, from its text as people have it: numbered, in blocks, with gaps and stops,
//! in three-letter code, or joined into a complex.

mod end_groups;
pub mod nucleic;
mod three_letter;
pub(crate) mod words;

use crate::fasta::record::Record;
use crate::text::excerpt;
use crate::{Chain, Error, Result};
use words::BLOCK;

const MAX_COMPLEX: usize = 200;

/// A record's chains with their ids, or for each the reason that it is none. What was changed on
/// the way is added to `changes`.
pub fn chains(record: &Record, changes: &mut Vec<String>) -> Vec<(String, Result<Chain>)> {
    let letters = match letters(record, changes) {
        Ok(letters) => letters,
        Err(reason) => return vec![(record.id.clone(), Err(reason))],
    };
    let header = format!("{} {}", record.id, record.description);
    // ColabFold joins a complex with `:`, and ProteinMPNN with `/`.
    let parts = letters.split(|letter| b":/".contains(letter));
    let parts: Vec<&[u8]> = parts.filter(|part| !part.is_empty()).collect();
    if parts.len() < 2 {
        let chain = chain(&record.id, &parts.concat(), &header, changes);
        return vec![(record.id.clone(), chain)];
    }
    let (id, count) = (&record.id, parts.len());
    // Each part repeats the id, so both are checked before any is made.
    let fits = match count {
        ..=MAX_COMPLEX => Chain::new(id, "X").map(drop),
        _ => Err(Error::new(format!(
            "joins more than the limit of {MAX_COMPLEX} chains"
        ))),
    };
    if let Err(reason) = fits {
        return vec![(id.clone(), Err(reason))];
    }
    changes.push(format!(
        "read as a complex of {count} chains, {id}_1 to {id}_{count}, each on its own"
    ));
    let named = (1..).zip(parts).map(|(number, part)| {
        let id = format!("{id}_{number}");
        let chain = chain(&id, part, &header, changes);
        (id, chain)
    });
    named.collect()
}

/// Dots are gaps, as in A2M, unless each stands alone in a row with no dash: those are stops.
pub(crate) fn has_gaps(letters: &[u8]) -> bool {
    letters.iter().any(|letter| b"-~".contains(letter))
        || letters.starts_with(b".")
        || letters.windows(2).any(|pair| pair == b"..")
}

/// The text without its layout.
fn letters(record: &Record, changes: &mut Vec<String>) -> Result<Vec<u8>> {
    record.check()?;
    // Boltz's headers give each record's kind.
    if matches!(record.id.split('|').nth(1), Some("smiles" | "ccd")) {
        return Err(Error::new("this is a ligand, not protein"));
    }
    let peptide = end_groups::strip(&record.text).map(|text| {
        changes.push("end group(s) left out".into());
        let mut peptide = Record::new(b"", record.line);
        peptide.extend(text);
        peptide
    });
    let record = peptide.as_ref().unwrap_or(record);
    if let Some(letters) = three_letter::read(&record.text) {
        changes.push("read as three-letter code".into());
        return Ok(letters);
    }
    let fault = |line: &[u8], what| {
        let line = excerpt(line.trim_ascii());
        Err(Error::new(format!("\"{line}\" {what}")))
    };
    if three_letter::is_mixed(&record.text) {
        return fault(&record.text, "mixes three-letter code with other text");
    }
    if words::is_placeholder(&record.text) {
        return fault(&record.text, "stands for a missing sequence");
    }
    if let Some(line) = words::find_stray(record) {
        return fault(line, "is words, not residues");
    }
    if words::has_stray_breaks(record) {
        changes.push("read as one sequence, though blanks or line breaks part it unevenly".into());
    }
    // Nearly every record is so, and needs no further look.
    if (record.text.iter()).all(|byte| byte.is_ascii_uppercase() && !b"JOU".contains(byte)) {
        return Ok(record.text.clone());
    }
    if let Some(line) = words::find(record) {
        return fault(line, "is words, not residues");
    }
    let mut letters = Vec::with_capacity(record.text.len());
    for word in record.lines().flat_map(crate::text::words) {
        for run in word.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            let counts = |number: usize| (letters.len()..=letters.len() + 1).contains(&number);
            if !run[0].is_ascii_digit() {
                letters.extend(run);
            } else if word.iter().any(u8::is_ascii_alphabetic)
                && !(word.len() > BLOCK && crate::text::number(run).is_some_and(counts))
            {
                return fault(word, "has a digit that does not number the residues");
            }
        }
    }
    let is_known = |c: &char| c.is_ascii_alphabetic() || "*.-~:/".contains(*c);
    if let Some(odd) = String::from_utf8_lossy(&letters)
        .chars()
        .find(|c| !is_known(c))
    {
        return Err(Error::new(format!("{odd:?} is not a residue")));
    }
    Ok(letters)
}

fn chain(id: &str, letters: &[u8], header: &str, changes: &mut Vec<String>) -> Result<Chain> {
    let mut residues = letters.to_vec();
    if has_gaps(letters) {
        residues.retain(|letter| !b"-.~".contains(letter));
        let gaps = letters.len() - residues.len();
        changes.push(format!("{gaps} gap(s) removed"));
    }
    let is_stop = |letter: &u8| b"*.".contains(letter);
    while residues.pop_if(|last| is_stop(last)).is_some() {}
    if let Some(first) = residues.iter().position(is_stop) {
        // PSI-BLAST too gives a stop a row.
        let stops = residues.iter_mut().filter(|letter| is_stop(letter));
        let (count, first) = (stops.map(|stop| *stop = b'X').count(), first + 1);
        changes.push(format!(
            "{count} stop mark(s) inside the sequence read as X, the first at residue {first}"
        ));
    }
    residues.make_ascii_uppercase();
    nucleic::check(&residues, header)?;
    if nucleic::is_possible(&residues) {
        changes.push("read as protein, though it could be DNA".into());
    } else if residues.len() < BLOCK && residues.iter().any(|letter| b"OU".contains(letter)) {
        changes.push("read as residues, though it could be a word".into());
    }
    Chain::new(id, residues)
}
