//! The columns of a table of classes.

use protein::Result;
use protein::sheet::{Header, Names, Sheet};
use protein::text::Lines;

pub(crate) const ID: Names = &[
    "id", "name", "sid", "domain", "protein", "pdbid", "pdb", "chain",
];
pub(crate) const CLASS: Names = &["class", "structural class", "scop class", "sccs", "scop"];
pub(crate) const STATES: Names = &["ss", "ss3", "ss8", "secondary structure", "dssp", "psipred"];

pub(crate) fn begins(head: &[u8]) -> bool {
    Sheet::begins(head, is_header)
}

pub(crate) fn read(lines: Lines) -> Result<Sheet> {
    Sheet::read(
        lines,
        is_header,
        "a column named \"ss\", for the strings of H, E and C",
    )
}

/// A title such as "Classes, DSSP" or "Strings from PSIPRED" is no header: beside a column that is
/// not plainly `ss` there must be another known one.
fn is_header(line: &Header) -> bool {
    match line.is_spaced() {
        true => line.has(&["ss"]) && (line.has(&["id"]) || line.has(&["class"])),
        false => line.has(&["ss"]) || (line.has(STATES) && (line.has(ID) || line.has(CLASS))),
    }
}
