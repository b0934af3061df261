//! DSSP's classic output, versions 1 to 4.

use crate::placement::{Fragment, gap_at_break};
use crate::structure::{MAX_STRUCTURE_RESIDUES, Polymer, TOO_MANY_RESIDUES};
use crate::text::{Lines, excerpt, number, words};
use crate::{Error, Labels, Result};

/// One residue's row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub chain: String,
    pub number: i64,
    pub insertion: u8,
    pub residue: u8,
    pub label: u8,
    /// What the `!` row before it marks, if there is one.
    pub after: Option<Break>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Break {
    Gap,
    NewChain,
}

/// Reads every residue, and checks their number against the file's own total.
pub fn rows(lines: &mut Lines) -> Result<Vec<Row>> {
    let (total, chain_column) = read_header(lines)?;
    let (mut rows, mut after) = (Vec::new(), None);
    while lines.advance_to_text()? {
        match lines.line().get(13..15) {
            Some(b"!*") => after = Some(Break::NewChain),
            Some(b"! ") => after = Some(Break::Gap),
            _ if rows.len() == MAX_STRUCTURE_RESIDUES => return Err(lines.error(TOO_MANY_RESIDUES)),
            _ => rows.push(
                parse_row(lines.line(), chain_column, after.take()).ok_or_else(|| {
                    lines.error(format!(
                        "not a row of DSSP's fixed columns: \"{}\"",
                        excerpt(lines.line())
                    ))
                })?,
            ),
        }
    }
    match total {
        Some(total) if rows.len() < total => Err(lines.error(format!(
            "the file is cut short: it has {} of its {total} residues",
            rows.len()
        ))),
        _ => Ok(rows),
    }
}

/// Returns the total of residues, and the column at which version 3 ends a chain's full name.
fn read_header(lines: &mut Lines) -> Result<(Option<usize>, Option<usize>)> {
    let find = |line: &[u8], text: &str| {
        memchr::memmem::find(line, text.as_bytes()).map(|at| at + text.len())
    };
    let mut total = None;
    while lines.advance()? {
        let line = lines.line();
        if find(line, "TOTAL NUMBER OF RESIDUES").is_some() {
            total = line.get(..5).and_then(number);
        } else if line.trim_ascii_start().starts_with(b"#  RESIDUE") {
            return Ok((total, find(line, "AUTHCHAIN")));
        }
    }
    Err(Error::new("DSSP's table of residues is missing").in_file(lines.name()))
}

fn parse_row(line: &[u8], chain_column: Option<usize>, after: Option<Break>) -> Option<Row> {
    let fixed = line.get(..38)?;
    let full_name = chain_column.and_then(|end| words(line.get(end - 9..end)?).next());
    let label = Labels::new(&fixed[16..17]).ok()?.as_str().as_bytes()[0];
    Some(Row {
        chain: String::from_utf8_lossy(full_name.unwrap_or(fixed[11..12].trim_ascii()))
            .into_owned(),
        number: number(&fixed[5..10])?,
        insertion: fixed[10],
        residue: match fixed[13] {
            // The two cysteines of a bridge share a lower-case letter.
            b'a'..=b'z' => b'C',
            letter @ b'A'..=b'Z' => letter,
            _ => return None,
        },
        label,
        after,
    })
}

/// Reads each chain with its labels. DSSP lists no missing residues, so X stands for them.
pub fn read(lines: &mut Lines) -> Result<Vec<(Polymer, Vec<u8>)>> {
    let rows = rows(lines)?;
    if rows.is_empty() {
        let cause = "DSSP found no residues; give the structure itself instead";
        return Err(Error::new(cause).in_file(lines.name()));
    }
    let chains = rows.chunk_by(|a, b| a.chain == b.chain && b.after != Some(Break::NewChain));
    let is_ligands = |rows: &[Row]| {
        rows.iter()
            .all(|row| row.residue == b'X' && row.label == b'C')
    };
    let chains = chains.filter(|rows| !is_ligands(rows)).map(chain);
    chains
        .collect::<Result<_>>()
        .map_err(|error| error.in_file(lines.name()))
}

fn chain(rows: &[Row]) -> Result<(Polymer, Vec<u8>)> {
    let (mut fragments, mut labels) = (Vec::<Fragment>::new(), Vec::new());
    let mut previous = None;
    // Where a site holds a mixture of residues, each has a row; the first stands for them.
    for site in rows.chunk_by(|a, b| (a.number, a.insertion) == (b.number, b.insertion)) {
        let row = &site[0];
        match (fragments.last_mut(), row.after) {
            (Some(fragment), None) => fragment.residues.push(row.residue),
            _ => fragments.push(Fragment {
                residues: vec![row.residue],
                gap: previous.map_or(0, |previous| gap_at_break(previous, row.number)),
            }),
        }
        labels.push(row.label);
        previous = Some(row.number);
    }
    Ok((
        Polymer::from_fragments(rows[0].chain.clone(), &fragments)?,
        labels,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(total: usize, rows: &[&str]) -> Result<Vec<(String, String, String)>> {
        let rows: String = rows.iter().map(|row| format!("{row:40}\n")).collect();
        let text =
            format!("{total:5}  1 TOTAL NUMBER OF RESIDUES\n  #  RESIDUE AA STRUCTURE\n{rows}");
        let chains = read(&mut Lines::new("f", text.as_bytes())?)?
            .into_iter()
            .map(|(polymer, labels)| {
                let chain = polymer.labelled("id", &labels).unwrap();
                (
                    polymer.name,
                    chain.seq().into(),
                    chain.labels().unwrap().as_str().into(),
                )
            });
        Ok(chains.collect())
    }

    const ROWS: [&str; 8] = [
        "    1    1 A M   ",
        "    2    1AA a  H",
        "    3        !   ",
        "    4    4 A K  E",
        "    5    4 A R  T",
        "    6        !*  ",
        "    7    1 B W  P",
        "    8  501 C X   ",
    ];

    #[test]
    fn breaks_become_unlabelled_residues() {
        let chain = |name: &str, seq: &str, labels: &str| {
            (name.to_owned(), seq.to_owned(), labels.to_owned())
        };
        assert_eq!(
            parse(6, &ROWS).unwrap(),
            [chain("A", "MCXXK", "CH??E"), chain("B", "W", "P")]
        );
    }

    #[test]
    fn a_short_empty_or_shifted_table_is_refused() {
        assert!(
            parse(7, &ROWS)
                .unwrap_err()
                .to_string()
                .contains("6 of its 7 residues")
        );
        assert!(
            parse(0, &[])
                .unwrap_err()
                .to_string()
                .contains("no residues")
        );
        assert!(
            parse(1, &["1 1 A M H"])
                .unwrap_err()
                .to_string()
                .contains("fixed columns")
        );
    }
}
