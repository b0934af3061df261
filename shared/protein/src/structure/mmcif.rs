//! PDBx/mmCIF.

use std::collections::HashMap;

use super::atoms::{Atom, Atoms};
use super::{Structure, cif, names};
use crate::text::{Lines, number};
use crate::{Error, MAX_RESIDUES, Result};

const ATOM_SITE: usize = 0;
const TABLES: [cif::Table; 3] = [
    (
        "_atom_site",
        &[
            "group_pdb",
            "label_atom_id",
            "auth_atom_id",
            "label_comp_id",
            "auth_comp_id",
            "auth_asym_id",
            "label_asym_id",
            "auth_seq_id",
            "label_seq_id",
            "pdbx_pdb_ins_code",
            "cartn_x",
            "cartn_y",
            "cartn_z",
            "label_entity_id",
            "pdbx_pdb_model_num",
        ],
    ),
    // Either gives an entity's full sequence.
    ("_entity_poly_seq", &["entity_id", "num", "mon_id"]),
    ("_pdbx_poly_seq_scheme", &["entity_id", "seq_id", "mon_id"]),
];

/// Reads the first model. It needs no category but `atom_site`.
pub fn read(lines: &mut Lines) -> Result<Structure> {
    let mut file = File::default();
    cif::read(lines, &TABLES, |table, row| {
        if table == ATOM_SITE {
            file.add_atom(row)
        } else {
            file.add_monomer(row)
        }
    })?;
    if file.model.is_none() {
        return Err(
            Error::new("the CIF file has no _atom_site rows, so it is no structure")
                .in_file(lines.name()),
        );
    }
    let polymers = file
        .atoms
        .strands
        .into_iter()
        .zip(&file.entities)
        .map(|(strand, entity)| {
            let declared = file.sequences.get(entity).map_or(&[][..], Vec::as_slice);
            strand
                .into_polymer(declared)
                .map_err(|error| error.in_file(lines.name()))
        });
    polymers.filter_map(Result::transpose).collect()
}

#[derive(Default)]
struct File {
    atoms: Atoms,
    /// Each strand's.
    entities: Vec<Vec<u8>>,
    sequences: HashMap<Vec<u8>, Vec<u8>>,
    model: Option<Vec<u8>>,
}

impl File {
    fn add_atom(&mut self, row: &[Vec<u8>]) -> Result<()> {
        let [
            group,
            name,
            auth_name,
            residue,
            auth_residue,
            auth_chain,
            chain,
            auth_number,
            position,
            insertion,
            x,
            y,
            z,
            entity,
            model,
        ] = row
        else {
            unreachable!("a row has the table's columns");
        };
        if self.model.get_or_insert_with(|| model.clone()) != model {
            return Ok(());
        }
        let strand = self.atoms.add(&Atom {
            hetero: group.eq_ignore_ascii_case(b"HETATM")
                || (group.is_empty() && position.is_empty() && !entity.is_empty()),
            name: either(name, auth_name),
            residue: either(residue, auth_residue),
            chain: either(auth_chain, chain),
            number: either(auth_number, position),
            insertion,
            position,
            coordinates: [x, y, z],
        })?;
        if strand == Some(self.entities.len()) {
            self.entities.push(entity.clone());
        }
        Ok(())
    }

    fn add_monomer(&mut self, row: &[Vec<u8>]) -> Result<()> {
        let sequence = self.sequences.entry(row[0].clone()).or_default();
        // Further copies of the entity, and a site's further residues, repeat a number.
        if number(&row[1]) == Some(sequence.len() + 1) {
            sequence.push(names::letter_or_x(&row[2]));
        }
        if sequence.len() > MAX_RESIDUES {
            Err(Error::too_many_residues())
        } else {
            Ok(())
        }
    }
}

fn either<'a>(preferred: &'a [u8], other: &'a [u8]) -> &'a [u8] {
    if preferred.is_empty() {
        other
    } else {
        preferred
    }
}
