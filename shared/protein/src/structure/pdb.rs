//! The PDB format's fixed columns.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::atoms::{Atom, Atoms};
use super::{Structure, names};
use crate::text::{Lines, number, words};
use crate::{Error, MAX_RESIDUES, Result};

/// Reads the first model. It needs no HEADER, CRYST1 or SEQRES.
pub fn read(lines: &mut Lines) -> Result<Structure> {
    let mut file = File::default();
    while lines.advance()? && !lines.line().starts_with(b"ENDMDL") {
        file.add(lines.line())
            .map_err(|error| lines.locate(error))?;
    }
    if !file.has_atoms {
        return Err(Error::new("the PDB file has no ATOM records").in_file(lines.name()));
    }
    let polymers = file.atoms.strands.into_iter().map(|strand| {
        let declared = file
            .sequences
            .get(&strand.name)
            .map_or(&[][..], Vec::as_slice);
        strand
            .into_polymer(declared)
            .map_err(|error| error.in_file(lines.name()))
    });
    polymers.filter_map(Result::transpose).collect()
}

#[derive(Default)]
struct File {
    sequences: HashMap<Vec<u8>, Vec<u8>>,
    atoms: Atoms,
    has_atoms: bool,
    latest_chain: Vec<u8>,
    /// Chains whose latest record is TER.
    terminated: HashSet<Vec<u8>>,
}

impl File {
    fn add(&mut self, line: &[u8]) -> Result<()> {
        let field = |columns: Range<usize>| {
            line.get(columns.start..columns.end.min(line.len()))
                .unwrap_or_default()
                .trim_ascii()
        };
        if line.starts_with(b"SEQRES") {
            let sequence = self.sequences.entry(field(11..12).to_vec()).or_default();
            sequence.extend(words(field(19..70)).map(names::letter_or_x));
            if sequence.len() > MAX_RESIDUES {
                return Err(Error::too_many_residues());
            }
        } else if line.starts_with(b"TER") {
            self.terminated.insert(self.latest_chain.clone());
        } else if line.starts_with(b"ATOM ") || line.starts_with(b"HETATM") {
            if line.len() < 54 {
                return Err(Error::new(
                    "the atom's record is cut short, or not in the PDB format's fixed columns",
                ));
            }
            self.add_atom(&Atom {
                hetero: line[0] == b'H',
                name: field(12..16),
                residue: field(17..20),
                chain: field(21..22),
                number: field(22..26),
                insertion: field(26..27),
                position: b"",
                coordinates: [field(30..38), field(38..46), field(46..54)],
            })?;
        }
        Ok(())
    }

    fn add_atom(&mut self, atom: &Atom) -> Result<()> {
        self.has_atoms = true;
        if self.terminated.contains(atom.chain) {
            if atom.hetero && atom.residue != b"MSE" {
                return Ok(());
            }
            // Some programs write TER at a break, and others between chains that share a name.
            if number(atom.number) <= self.atoms.last_number(atom.chain) {
                self.atoms.close(atom.chain);
            }
            self.terminated.remove(atom.chain);
        }
        atom.chain.clone_into(&mut self.latest_chain);
        self.atoms.add(atom).map(drop)
    }
}
