//! Tells DNA and RNA from protein, although each base's letter is an amino acid's too.

use crate::{Error, Result};

pub(crate) const CAUSE: &str = "this is DNA or RNA, not protein; translate it first";

/// How the FASTA headers of the wwPDB and of Boltz say so, in either case.
const MARKS: [&str; 4] = ["mol:na", "5'-", "|dna", "|rna"];

/// Refuses upper-case letters that are a nucleic acid.
///
/// Bases make up at most 76% of any of 18,000 chains of the PDB. Repeats such as `GAGAGT` are all
/// bases, but lack the variety of a gene.
pub fn check(letters: &[u8], header: &str) -> Result<()> {
    let count = |wanted: &[u8]| letters.iter().filter(|l| wanted.contains(l)).count();
    let bases = count(b"ACGTUN");
    // X masks repeats and vectors.
    let length = letters.len() - if bases >= 20 { count(b"X") } else { 0 };
    if 2 * bases <= length {
        return Ok(());
    }
    let is_varied = match kinds(letters) {
        4 => length >= 10,
        3 => length >= 20 && letters.contains(&b'C'),
        _ => false,
    };
    // IUPAC's codes for uncertain bases leave only these letters to proteins.
    let least_percent = match (length, count(b"EFILPQ")) {
        (..20, _) => 100,
        (_, 0) => 85,
        _ => 95,
    };
    let header = header.to_ascii_lowercase();
    let is_marked = MARKS.iter().any(|mark| header.contains(mark));
    let is_rna = bases == length && length >= 4 && letters.contains(&b'U');
    if (is_varied && 100 * bases >= least_percent * length)
        || (is_marked && bases + count(b"IX") == letters.len())
        || is_rna
    {
        return Err(Error::new(CAUSE));
    }
    Ok(())
}

/// Whether letters that pass for protein are nonetheless all bases, of several kinds or all unknown.
pub(super) fn is_possible(letters: &[u8]) -> bool {
    letters.iter().all(|letter| b"ACGTN".contains(letter))
        && (kinds(letters) >= 3 || (kinds(letters) == 0 && letters.len() >= 10))
}

/// How many of the four bases occur.
fn kinds(letters: &[u8]) -> usize {
    let occurs = |base: &&[u8]| base.iter().any(|letter| letters.contains(letter));
    [&b"A"[..], b"C", b"G", b"TU"]
        .into_iter()
        .filter(occurs)
        .count()
}
