//! PDBx/mmCIF.

use std::collections::HashMap;

use super::atoms::{Atom, Atoms};
use super::{Structure, cif, found_by, names};
use crate::text::{Lines, number};
use crate::{Error, Experiment, MAX_RESIDUES, Result};

const ATOM_SITE: usize = 0;
const MODEL_LIST: usize = 3;
const METHOD: usize = 4;
const RESOLUTION: usize = 5;
const REVISION: usize = 7;
const DEPOSITION: usize = 9;
const TABLES: [cif::Table; 10] = [
    (
        "_atom_site",
        &[
            "group_pdb",
            "label_atom_id",
            "auth_atom_id",
            "label_alt_id",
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
    // Only ModelCIF, the format of predicted structures, has it.
    ("_ma_model_list", &[]),
    ("_exptl", &["method"]),
    ("_refine", &["ls_d_res_high"]),
    ("_em_3d_reconstruction", &["resolution"]),
    ("_pdbx_audit_revision_history", &["revision_date"]),
    // Before 2017.
    ("_database_pdb_rev", &["date"]),
    ("_pdbx_database_status", &["recvd_initial_deposition_date"]),
];

/// Reads the first model. It needs no category but `atom_site`, and passes over data blocks without
/// it, in which refinement programs keep their restraints.
pub fn read(lines: &mut Lines) -> Result<Structure> {
    let mut file = File::default();
    cif::read(lines, &TABLES, |block, table, row| match table {
        ATOM_SITE if *file.block.get_or_insert(block) != block => Err(Error::new(
            "a second data block holds atoms too; keep each structure in a file of its own",
        )),
        ATOM_SITE => file.add_atom(row),
        MODEL_LIST => {
            file.atoms.is_predicted = true;
            Ok(())
        }
        METHOD.. => {
            let (text, experiment) = (String::from_utf8_lossy(&row[0]), &mut file.experiment);
            match table {
                METHOD => experiment.add_method(&text, "; "),
                RESOLUTION..REVISION => experiment.add_resolution(&row[0]),
                REVISION..DEPOSITION => experiment.add_revision(text.parse().ok()),
                _ => experiment.deposited = text.parse().ok(),
            }
            Ok(())
        }
        _ => file.add_monomer(block, row),
    })?;
    let no_atoms = || Error::new("the CIF file has no _atom_site rows, so it is no structure");
    let block = file.block.ok_or_else(no_atoms)?;
    let structure =
        (file.atoms).into_structure(|chain| file.sequences.get(&(block, chain.entity.clone())));
    Ok(found_by(structure?, &file.experiment))
}

#[derive(Default)]
struct File {
    atoms: Atoms,
    experiment: Experiment,
    /// The data block that has the atoms.
    block: Option<usize>,
    /// By data block and entity.
    sequences: HashMap<(usize, Vec<u8>), Vec<u8>>,
    model: Option<Vec<u8>>,
    /// Once a residue has had a `label_seq_id`, one that has none is not of a polymer.
    has_positions: bool,
}

impl File {
    fn add_atom(&mut self, row: &[Vec<u8>]) -> Result<()> {
        let [
            group,
            name,
            auth_name,
            alternate,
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
        self.has_positions |= !position.is_empty();
        self.atoms.add(&Atom {
            hetero: group.eq_ignore_ascii_case(b"HETATM")
                || (self.has_positions && position.is_empty()),
            name: either(name, auth_name),
            alternate,
            residue: either(residue, auth_residue),
            chain: either(auth_chain, chain),
            entity,
            segment: chain,
            number: either(auth_number, either(position, b"0")),
            insertion,
            position,
            coordinates: [x, y, z],
        })
    }

    fn add_monomer(&mut self, block: usize, row: &[Vec<u8>]) -> Result<()> {
        let sequence = self.sequences.entry((block, row[0].clone())).or_default();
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
