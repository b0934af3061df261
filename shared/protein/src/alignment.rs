//! A query and its homologues, from A3M, aligned FASTA, Stockholm or Clustal.

pub mod blocks;

use crate::fasta::Record;
use crate::{Chain, Error, Result};

/// Search tools list their best hits first, and PSI-BLAST's time grows with the square of the rows.
pub const MAX_ROWS: usize = 5000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alignment {
    /// The first sequence, without its gaps.
    pub query: Chain,
    /// The others: for each residue of the query, an upper-case letter or `-`.
    pub rows: Vec<Vec<u8>>,
    /// How many sequences the file has for it, the query included.
    pub sequences: usize,
}

/// HH-suite's records of secondary structure and the like, which are no sequences.
pub fn is_annotation(record: &Record) -> bool {
    ["ss_dssp", "ss_pred", "ss_conf", "sa_dssp", "aa_dssp"].contains(&&*record.id)
}

/// Drops the rows that HH-suite adds to an A3M file: any `ss_`, `sa_` or `aa_` row, and a consensus
/// above the query. A query that merely has such a name stays, if nothing else could be one.
pub fn drop_annotation(records: &mut Vec<Record>) {
    let is_added = |record: &Record| {
        ["ss_", "sa_", "aa_"]
            .iter()
            .any(|s| record.id.starts_with(s))
    };
    if !records.iter().all(is_added) {
        records.retain(|record| !is_added(record));
    }
    if let [first, second, ..] = &records[..]
        && first.id.strip_suffix("_consensus") == Some(&second.id)
    {
        records.remove(0);
    }
}

/// Parts records into alignments at NUL bytes, unless what follows has the same query.
pub fn from_records(records: &[Record]) -> Result<Vec<Alignment>> {
    let (mut alignments, mut start) = (Vec::new(), 0);
    for end in 1..=records.len() {
        let query = &records[start];
        if records
            .get(end)
            .is_none_or(|next| next.after_nul && (&next.id, &next.text) != (&query.id, &query.text))
        {
            alignments.push(Alignment::new(&records[start..end])?);
            start = end;
        }
    }
    Ok(alignments)
}

impl Alignment {
    /// Takes at least one record.
    fn new(records: &[Record]) -> Result<Self> {
        records.iter().try_for_each(Record::check)?;
        let query = records[0].letters();
        // Rows of one length are columns throughout. Otherwise this is A3M, where lower case is an insertion.
        let rectangular = records
            .iter()
            .all(|record| record.letters().len() == query.len());
        let is_column =
            |letter: &u8| rectangular || !(letter.is_ascii_lowercase() || *letter == b'.');
        let width = query.iter().filter(|letter| is_column(letter)).count();
        let mut rows = Vec::new();
        for record in &records[1..] {
            let fault = |cause: String| Error::new(cause).at_line(record.line);
            let mut columns = record.letters();
            columns.retain(is_column);
            if columns.len() != width {
                let count = columns.len();
                return Err(fault(format!(
                    "this is an alignment, but this row has {count} columns and the query {width}"
                )));
            }
            if let Some(odd) = columns
                .iter()
                .find(|&&letter| !letter.is_ascii_alphabetic() && !b"-.~*".contains(&letter))
            {
                return Err(fault(format!(
                    "'{}' is neither a residue nor a gap",
                    odd.escape_ascii()
                )));
            }
            if rows.len() < MAX_ROWS {
                let mut columns = columns.into_iter();
                let under_query = query.iter().filter_map(|letter| {
                    let own = if is_column(letter) {
                        columns.next()
                    } else {
                        None
                    };
                    let own = own.filter(u8::is_ascii_alphabetic).unwrap_or(b'-');
                    letter
                        .is_ascii_alphabetic()
                        .then_some(own.to_ascii_uppercase())
                });
                rows.push(under_query.collect());
            }
        }
        let residues: Vec<u8> = query
            .iter()
            .copied()
            .filter(|letter| !b"-.~*".contains(letter))
            .collect();
        let query =
            Chain::new(&records[0].id, residues).map_err(|error| error.at_line(records[0].line))?;
        Ok(Self {
            query,
            rows,
            sequences: records.len(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fasta;
    use crate::text::Lines;

    fn shown(alignments: Vec<Alignment>) -> Vec<String> {
        let show = |alignment: Alignment| {
            let rows = String::from_utf8(alignment.rows.join(&b' ')).unwrap();
            format!("{} {} {rows}", alignment.query.id(), alignment.query.seq())
        };
        alignments.into_iter().map(show).collect()
    }

    fn parse(text: &str) -> Result<Vec<String>> {
        let records: Vec<Record> =
            fasta::Reader::new(Lines::new("f", text.as_bytes())?).collect::<Result<_>>()?;
        from_records(&records).map(shown)
    }

    #[test]
    fn three_formats_give_the_same_alignment() {
        let expected = ["q MKVW MKVW -RIW"];
        assert_eq!(parse(">q\nMKVW\n>q\nMKVW\n>h\n-RggIW").unwrap(), expected);
        assert_eq!(
            parse(">q\nmk--vw\n>q\nMK..VW\n>h\n-RGGIW").unwrap(),
            expected
        );
        let text = "# STOCKHOLM 1.0\n#=GF ID x\nq MK.\nq MK.\nh -Rg\n#=GC RF xx.\n\nq .VW\nq .VW\nh gIW\n//\n";
        assert_eq!(
            shown(
                from_records(
                    &blocks::stockholm(&mut Lines::new("f", text.as_bytes()).unwrap()).unwrap()[0]
                )
                .unwrap()
            ),
            expected
        );
    }

    #[test]
    fn nul_parts_alignments_of_different_queries() {
        assert_eq!(
            parse(">a\nMK\n\0>a\nMK\n>h\nM-\n\0>b\nW\n\0").unwrap(),
            ["a MK MK M-", "b W "]
        );
    }

    #[test]
    fn a_ragged_or_unfinished_alignment_is_refused() {
        assert!(
            parse(">q\nMKV\n>h\nM-")
                .unwrap_err()
                .to_string()
                .starts_with("line 3: this is an alignment")
        );
        let unfinished =
            blocks::stockholm(&mut Lines::new("f", &b"# STOCKHOLM 1.0\nq MK\n"[..]).unwrap());
        assert!(unfinished.unwrap_err().to_string().contains("cut short"));
    }
}
