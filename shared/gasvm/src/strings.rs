//! Strings of states to classify, from any file that holds them.

use std::path::Path;

use protein::input::{self, Entry, Format, Need};
use protein::text::{HEAD_BYTES, Lines};
use protein::{Error, Labels, MAX_RESIDUES, Result, State};

use crate::sheet;

const NO_STATES: &str = "holds no secondary structure; give --ss-model to predict it first";

/// A chain's secondary structure, with or without its sequence.
#[derive(Debug, Clone, PartialEq)]
pub struct Structure {
    pub id: String,
    pub states: Vec<State>,
}

impl Structure {
    /// Takes H, E and C, or DSSP's letters.
    pub fn parse(id: String, text: &[u8]) -> Result<Self> {
        // A spreadsheet needs the apostrophe to keep a leading dash from starting a formula.
        let text = text.strip_prefix(b"'").unwrap_or(text);
        let text = if text.trim_ascii().is_empty() {
            b""
        } else {
            text
        };
        match input::labels(text) {
            Ok(labels) => Self::new(id, &labels),
            Err(error) => Err(error.in_chain(&id)),
        }
    }

    /// A residue with no label counts as coil, since most such are disordered.
    fn new(id: String, labels: &Labels) -> Result<Self> {
        let (length, known) = (labels.states().len(), labels.states().flatten().count());
        let error = if length == 0 {
            Error::new("the string of states is empty")
        } else if length > MAX_RESIDUES {
            Error::too_many_residues()
        } else if 2 * known < length {
            Error::new(format!(
                "only {known} of {length} residues have a state, too few for a class"
            ))
        } else {
            let states = labels.states().map(|state| state.unwrap_or(State::Coil));
            return Ok(Self {
                id,
                states: states.collect(),
            });
        };
        Err(error.in_chain(&id))
    }
}

/// Reads one file, which holds at least one string; `-` is stdin.
pub fn read_structures(path: &Path) -> Result<Vec<Structure>> {
    let lines = Lines::open(path)?;
    let name = lines.name().to_owned();
    let found = read(lines).map_err(|error| error.in_file(&name))?;
    if found.is_empty() {
        return Err(Error::new(NO_STATES).in_file(name));
    }
    Ok(found)
}

fn read(mut lines: Lines) -> Result<Vec<Structure>> {
    let head = lines.peek(HEAD_BYTES)?;
    let mut found = Vec::new();
    if sheet::begins(&head) {
        let sheet = sheet::read(lines)?;
        let (id, states) = (sheet.column(sheet::ID)?, sheet.require(sheet::STATES)?);
        sheet.rows(|row| {
            found.push(Structure::parse(row.id(id), row.cell(states))?);
            Ok(())
        })?;
    } else if is_bare(&head) {
        while lines.advance_to_text()? {
            let structure = Structure::parse(format!("line{}", lines.number()), lines.line());
            found.push(structure.map_err(|error| lines.locate(error))?);
        }
    } else {
        let mut entries = Vec::new();
        input::read(
            Format::detect(&mut lines)?,
            lines,
            Need::Labels,
            false,
            &mut |entry| {
                entries.extend(structure_in(entry));
            },
        )?;
        found = entries.into_iter().collect::<Result<_>>()?;
    }
    Ok(found)
}

/// Whether the first line is nothing but states.
fn is_bare(head: &[u8]) -> bool {
    let mut lines = head.trim_ascii().split(|byte| b"\r\n".contains(byte));
    lines
        .next()
        .is_some_and(|line| !line.is_empty() && Labels::new(line).is_ok())
}

fn structure_in(entry: Entry) -> Option<Result<Structure>> {
    Some(match entry {
        Entry::Labels { id, labels } => Structure::new(id, &labels),
        Entry::Chain { chain, .. } => match chain.labels() {
            Some(labels) => Structure::new(chain.id().into(), labels),
            None => Err(chain.error(NO_STATES)),
        },
        Entry::Unusable { reason, .. } => Err(reason),
        Entry::Alignment(_) => Err(Error::new(NO_STATES)),
        Entry::Structure(_) => Err(Error::new(
            "holds coordinates; give mkdssp's output for it, or --ss-model to predict from its sequence",
        )),
        Entry::Caveat(_) => return None,
    })
}
