//! Chains as a table's rows, as benchmark sets are published and spreadsheets keep them.

use crate::input::labels::Coil;
use crate::residues::nucleic;
use crate::sheet::{Header, Names, Row, Sheet};
use crate::text::{Lines, excerpt, plain, words};
use crate::{Chain, Error, Result, State};

pub(crate) const ID: Names = &[
    "id",
    "chain id",
    "name",
    "entry",
    "accession",
    "identifier",
    "protein id",
    "pdb id",
    "pdb",
];
/// Beside a PDB entry's id.
const CHAIN: Names = &["chain code", "chain"];
pub(crate) const SEQUENCE: Names = &[
    "seq",
    "sequence",
    "input",
    "sequences",
    "protein sequence",
    "amino acid sequence",
    "aa sequence",
    "aa seq",
    "primary",
];
/// Eight states come first, since three follow from them.
pub(crate) const LABELS: Names = &[
    "dssp8",
    "ss8",
    "sst8",
    "q8",
    "dssp",
    "ss",
    "secondary structure",
    "dssp3",
    "ss3",
    "sst3",
    "q3",
    "label",
    "labels",
    "states",
];
const MARKS: Names = &["resolved", "disorder", "disordered"];
const MASK: Names = &["cb513 mask", "mask"];

/// Each row's line, and its chain or the reason that it has none.
type Rows = Vec<(u64, Result<Chain>)>;

/// A row's cells, without their blanks where those only part the letters.
struct Cells {
    line: u64,
    id: String,
    seq: Vec<u8>,
    labels: Vec<u8>,
    marks: Result<Vec<bool>>,
}

/// The columns that name a row's chain.
pub(crate) struct Ids(Vec<usize>);

impl Ids {
    pub fn of(sheet: &Sheet) -> Result<Self> {
        let (id, chain) = (sheet.column(ID)?, sheet.column(CHAIN)?);
        let chain = chain.filter(|_| id == sheet.column(&["pdb id", "pdb"]).unwrap_or(None));
        Ok(Self([id, chain].into_iter().flatten().collect()))
    }

    /// Empty if the row has none.
    pub fn in_row(&self, row: &Row) -> String {
        let parts = self.0.iter().map(|&column| row.text(column));
        Vec::from_iter(parts.filter(|own| !own.is_empty())).join("_")
    }
}

fn is_header(line: &Header) -> bool {
    !line.is_spaced() && line.width() > 1 && line.has(SEQUENCE)
}

/// A title such as "Ubiquitin, sequence" has no row below it.
pub(crate) fn begins(line: &[u8], next: &[u8]) -> bool {
    next.iter().any(|byte| b"\t,;|".contains(byte))
        && !next.starts_with(b">")
        && !line.starts_with(b"{")
        && Header::parse(line, 0, is_header).is_some()
}

/// Also gives what a user should know of how it was read. Rows without ids are named after `name`.
pub(crate) fn read(lines: Lines, name: &str) -> Result<(Rows, Vec<Error>)> {
    let sheet = Sheet::read(lines, is_header, "a column named \"sequence\"")?;
    let (seq, labels, marks) = (
        sheet.require(SEQUENCE)?,
        sheet.column(LABELS)?,
        sheet.column(MARKS)?,
    );
    let (ids, mask) = (Ids::of(&sheet)?, sheet.column(MASK)?);
    let (mut rows, mut is_masked) = (Vec::new(), false);
    sheet.rows(|row| {
        let cell = |column: Option<usize>| plain(column.map_or(&[][..], |own| row.cell(own)));
        let mut letters = Vec::from_iter(words(&cell(Some(seq))).flatten().copied());
        letters.pop_if(|last| *last == b'*');
        // A spreadsheet needs the apostrophe to keep a leading dash from starting a formula.
        let labels = cell(labels);
        let labels = labels.strip_prefix(b"'").unwrap_or(&labels);
        is_masked |= read_marks(&cell(mask)).is_ok_and(|marks| marks.contains(&false));
        let id = ids.in_row(&row);
        rows.push(Cells {
            line: row.line,
            id: if id.is_empty() {
                format!("{name}_{}", rows.len() + 1)
            } else {
                id
            },
            labels: match labels.len() == letters.len() {
                true => labels.into(),
                false => words(labels).flatten().copied().collect(),
            },
            marks: read_marks(&cell(marks)),
            seq: letters,
        });
        Ok(())
    })?;
    let mut notes = Vec::new();
    let resolved_mark = match marks {
        Some(_) if sheet.column(&MARKS[..1])?.is_none() => resolved_mark(&rows, &mut notes),
        _ => Some(true),
    };
    if labels.is_none() && sheet.width() > 1 + ids.0.len() {
        notes.push(Error::new(
            "no column is named \"ss\" or \"dssp8\", so the chains have no labels",
        ));
    }
    if is_masked {
        notes.push(Error::new(
            "the column of the mask is not used; to leave a residue out, make its label ?",
        ));
    }
    let coil = Coil::of(rows.iter().flat_map(|row| &row.labels).copied());
    let chains = rows
        .into_iter()
        .map(|row| (row.line, row.chain(coil, resolved_mark)));
    Ok((chains.collect(), notes))
}

impl Cells {
    fn chain(self, coil: Coil, resolved_mark: Option<bool>) -> Result<Chain> {
        let mut chain = Chain::new(&self.id, self.seq)?;
        nucleic::check(chain.seq().as_bytes(), "").map_err(|error| error.in_chain(&self.id))?;
        let mut labels = coil.spell(&self.labels);
        if let Some(mark) = resolved_mark {
            let marks = self.marks.map_err(|error| error.in_chain(&self.id))?;
            if !marks.is_empty() {
                chain = chain.with_resolved(marks.iter().map(|&own| own == mark).collect())?;
            }
            // Published sets write a missing residue as coil.
            for (label, _) in labels.iter_mut().zip(marks).filter(|(_, own)| *own != mark) {
                *label = b'?';
            }
        }
        if labels.is_empty() {
            Ok(chain)
        } else {
            chain.with_labels(labels)
        }
    }
}

/// `0110`, or `0.0 1.0 1.0 0.0`.
fn read_marks(cell: &[u8]) -> Result<Vec<bool>> {
    let mark = |word: &[u8]| match word.strip_suffix(b".0").unwrap_or(word) {
        digits if digits.iter().all(|digit| b"01".contains(digit)) => {
            Ok(Vec::from_iter(digits.iter().map(|&digit| digit == b'1')))
        }
        _ => Err(Error::new(format!(
            "\"{}\" is no mark of 0 or 1",
            excerpt(word)
        ))),
    };
    Ok(words(cell).map(mark).collect::<Result<Vec<_>>>()?.concat())
}

/// Some sets put 1 under `disorder` for a missing residue, and NetSurfP's for one that is there.
/// Helices and strands tell, since a missing residue is in neither.
fn resolved_mark(rows: &[Cells], notes: &mut Vec<Error>) -> Option<bool> {
    let mut structured = [0; 2];
    for row in rows {
        for (label, &mark) in row.labels.iter().zip(row.marks.iter().flatten()) {
            let state = State::from_dssp(label.to_ascii_uppercase());
            structured[usize::from(mark)] +=
                usize::from(state.is_some_and(|own| own != State::Coil));
        }
    }
    let mark = [false, true]
        .into_iter()
        .find(|&own| structured[usize::from(own)] > 20 * structured[usize::from(!own)]);
    notes.push(Error::new(match mark {
        Some(mark) => format!(
            "in the column of disorder, {} is read as resolved, since helices and strands have it",
            u8::from(mark)
        ),
        None => "the column of disorder is left out, since the labels do not tell whether 1 means \
                 missing; call it `resolved` if 1 means that the structure shows the residue"
            .into(),
    }));
    mark
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(text: &str) -> Vec<String> {
        let (rows, _) = read(Lines::new("f", text.as_bytes()).unwrap(), "set").unwrap();
        let shown = |chain: Chain| serde_json::to_string(&chain).unwrap().replace('"', "");
        (rows
            .into_iter()
            .map(|(_, own)| own.map_or_else(|error| error.to_string(), shown)))
        .collect()
    }

    #[test]
    fn the_labels_tell_which_mark_means_missing() {
        for marks in ["0.0 1.0 1.0 1.0", "1000"] {
            let text = format!("input, dssp3, dssp8, disorder\nM K V L,C H H C,C G G T,{marks}\n");
            assert_eq!(
                records(&text),
                ["{id:set_1,seq:MKVL,ss:?GGT,resolved:0111}"]
            );
        }
        assert_eq!(
            records("seq,ss,disorder\nMKVL,CHHC,0011"),
            ["{id:set_1,seq:MKVL,ss:CHHC}"]
        );
    }

    #[test]
    fn each_row_is_a_chain_or_says_why_not() {
        let text = "My set\npdb_id;chain_code;Sequence;sst8\n1ABC;A;mkv;'-HH\n;;;\n1ABC;B;MKV;HH\n2XYZ;A;MK;\n";
        assert_eq!(
            records(text),
            [
                "{id:1ABC_A,seq:MKV,ss:CHH}",
                "chain 1ABC_B: 2 labels for 3 residues",
                "{id:2XYZ_A,seq:MK}"
            ]
        );
    }
}
