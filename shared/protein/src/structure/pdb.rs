//! The PDB format's fixed columns.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::atoms::{Atom, Atoms};
use super::{Structure, found_by, names};
use crate::text::{Lines, words};
use crate::{Date, Error, Experiment, MAX_RESIDUES, Result};

/// Reads the first model. It needs no HEADER, CRYST1 or SEQRES.
pub fn read(lines: &mut Lines) -> Result<Structure> {
    let mut file = File::default();
    while lines.advance()? {
        let line = lines.line();
        if file.has_atoms && (line.starts_with(b"ENDMDL") || line.starts_with(b"MODEL")) {
            break;
        }
        file.add(line).map_err(|error| lines.locate(error))?;
    }
    if !file.has_atoms {
        return Err(Error::new("the PDB file has no ATOM records"));
    }
    let structure = file.atoms.into_structure(|chain| {
        let so_far = (chain.name.clone(), 0)..=(chain.name.clone(), chain.ends);
        Some(file.sequences.range(so_far).next_back()?.1)
    });
    Ok(found_by(structure?, &file.experiment))
}

#[derive(Default)]
struct File {
    /// By chain, and by the END records before them: files that were joined each bring their own.
    sequences: BTreeMap<(Vec<u8>, usize), Vec<u8>>,
    /// Whether atoms have followed them, so that further ones are the next frame's.
    has_all_sequences: bool,
    atoms: Atoms,
    experiment: Experiment,
    has_atoms: bool,
    latest_chain: Vec<u8>,
    /// Chains whose latest record is TER.
    terminated: HashSet<Vec<u8>>,
}

impl File {
    fn add(&mut self, line: &[u8]) -> Result<()> {
        let is_atom = line.starts_with(b"HETATM")
            || matches!(line, [b'A', b'T', b'O', b'M', next, ..] if !next.is_ascii_alphabetic());
        let is_sequence = line.starts_with(b"SEQRES");
        if (is_atom || is_sequence) && !field(line, 0..54).is_ascii() {
            return Err(Error::new(
                "a character outside ASCII, such as a no-break space, shifts this record's columns",
            ));
        }
        if !self.has_atoms {
            self.add_title(line);
        }
        if is_sequence && !self.has_all_sequences {
            let key = (field(line, 10..12).to_vec(), self.atoms.ends);
            let sequence = self.sequences.entry(key).or_default();
            sequence.extend(words(field(line, 19..70)).map(names::letter_or_x));
            if sequence.len() > MAX_RESIDUES {
                return Err(Error::too_many_residues());
            }
        } else if line.starts_with(b"EXPDTA    THEORETICAL")
            || line.starts_with(b"TITLE     ALPHAFOLD MONOMER")
        {
            self.atoms.is_predicted = true;
        } else if line.starts_with(b"TER") {
            self.atoms.terminators += 1;
            self.terminated.insert(self.latest_chain.clone());
        } else if field(line, 0..6) == b"END" {
            self.atoms.ends += 1;
            self.has_all_sequences = false;
            self.terminated.clear();
        } else if is_atom {
            self.add_atom(line)?;
        }
        Ok(())
    }

    fn add_title(&mut self, line: &[u8]) {
        let experiment = &mut self.experiment;
        match field(line, 0..6) {
            b"HEADER" => experiment.deposited = Date::of_pdb(field(line, 50..59)),
            b"EXPDTA" => experiment.add_method(&String::from_utf8_lossy(field(line, 10..70)), " "),
            b"REVDAT" if field(line, 7..10) == b"1" => {
                experiment.add_revision(Date::of_pdb(field(line, 13..22)))
            }
            _ => {
                let rest = line
                    .strip_prefix(b"REMARK   2 RESOLUTION.")
                    .unwrap_or_default();
                experiment.add_resolution(words(rest).next().unwrap_or_default());
            }
        }
    }

    fn add_atom(&mut self, line: &[u8]) -> Result<()> {
        if line.len() < 54 {
            return Err(Error::new(
                "the atom's record is cut short, or not in the PDB format's fixed columns",
            ));
        }
        (self.has_atoms, self.has_all_sequences) = (true, !self.sequences.is_empty());
        let field = |columns| field(line, columns);
        let chain_start = if self.has_long_chain_name(line) {
            20
        } else {
            21
        };
        // CHARMM lets a fifth digit take the insertion code's column.
        let number_end = if line[26].is_ascii_digit() { 27 } else { 26 };
        let is_name = |text: &&[u8]| text.iter().all(u8::is_ascii_alphanumeric);
        let atom = Atom {
            hetero: line[0] == b'H',
            name: field(12..16),
            alternate: field(16..17),
            residue: field(17..chain_start),
            chain: field(chain_start..22),
            // Docking programs keep a charge in these columns.
            segment: Some(field(72..76)).filter(is_name).unwrap_or_default(),
            number: field(22..number_end),
            insertion: field(number_end..27),
            coordinates: [field(30..38), field(38..46), field(46..54)],
            ..Atom::default()
        };
        if self.terminated.contains(atom.chain) {
            if atom.hetero && atom.residue != b"MSE" {
                return Ok(());
            }
            self.terminated.remove(atom.chain);
        }
        atom.chain.clone_into(&mut self.latest_chain);
        self.atoms.add(&atom)
    }

    /// The format leaves column 21 blank. Some programs give it to the residue's name (`NMET`,
    /// `LYSH`), and others to the chain's.
    fn has_long_chain_name(&self, line: &[u8]) -> bool {
        let is_known = |end| names::letter(&line[17..end]).is_some();
        // At a file's start, histidine in chain AA is likelier than GROMOS's name for it.
        let is_long_residue =
            is_known(21) && (line[20] != b'A' || !self.latest_chain.is_empty() || line[21] == b' ');
        line[20] != b' ' && (self.latest_chain.len() == 2 || (is_known(20) && !is_long_residue))
    }
}

fn field(line: &[u8], columns: Range<usize>) -> &[u8] {
    let field = line.get(columns.start..columns.end.min(line.len()));
    field.unwrap_or_default().trim_ascii()
}
