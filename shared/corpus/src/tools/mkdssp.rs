//! Labels from mkdssp.
//!
//! It is never given a user's file. It refuses some ordinary ones, returns nothing for others and
//! cuts chain names short, so it gets the backbone alone, renumbered, in a form that it always reads.

use std::fmt::Write;

use protein::structure::{BACKBONE_ATOMS, Backbone, overlap};
use protein::text::Lines;
use protein::{Error, Result, dssp};

use super::{Scratch, Tool};
use crate::Cache;

#[derive(Debug, Clone)]
pub(crate) struct Mkdssp {
    tool: Tool,
    version: Vec<u8>,
}

impl Mkdssp {
    pub fn find() -> Result<Self> {
        let source = "DSSP 4 (apt install dssp, or conda install -c conda-forge dssp)";
        let tool = Tool::find("mkdssp", "to label structures", source)?;
        let version = tool.run(|command| command.arg("--version"))?;
        if let Some(major @ b'1'..=b'3') = version.iter().copied().find(u8::is_ascii_digit) {
            return Err(Error::new(format!(
                "mkdssp is of version {}; install {source}",
                char::from(major)
            )));
        }
        Ok(Self { tool, version })
    }

    /// DSSP's letter for each residue of these chains, end to end.
    pub fn label(&self, chains: &[&[Backbone]], cache: &Cache) -> Result<Vec<u8>> {
        let mut labels = vec![None; chains.len()];
        for set in overlap::without_overlap(chains) {
            let backbones = Vec::from_iter(set.iter().map(|&index| chains[index]));
            let mut letters = self.label_together(&backbones, cache)?.into_iter();
            for index in set {
                let own = Vec::from_iter(letters.by_ref().take(chains[index].len()));
                labels[index].get_or_insert(own);
            }
        }
        Ok(labels.into_iter().flatten().flatten().collect())
    }

    fn label_together(&self, chains: &[&[Backbone]], cache: &Cache) -> Result<Vec<u8>> {
        let count: usize = chains.iter().map(|chain| chain.len()).sum();
        let mmcif = mmcif(chains);
        cache
            .entry("labels", &[&self.version, mmcif.as_bytes()])
            .get_or_put(|| {
                let scratch = Scratch::new()?;
                let input = scratch.write("backbone.cif", &mmcif)?;
                let output = self
                    .tool
                    .run(|command| command.args(["--output-format", "dssp"]).arg(&input))?;
                let rows = dssp::rows(&mut Lines::new("its output", &output[..])?);
                let rows =
                    rows.map_err(|error| self.tool.returned(format!("no labels ({error})")))?;
                if !rows.iter().map(|row| row.number).eq(1..=count as i64) {
                    return Err(self.tool.returned(format!(
                        "labels for {} residues, not for the {count} given",
                        rows.len()
                    )));
                }
                Ok(rows.iter().map(|row| row.label).collect())
            })
    }
}

fn mmcif(chains: &[&[Backbone]]) -> String {
    let open = |category: &str, columns: &str| {
        columns
            .split(' ')
            .fold("loop_\n".to_owned(), |tags, column| {
                format!("{tags}_{category}.{column}\n")
            })
    };
    let mut scheme = open(
        "pdbx_poly_seq_scheme",
        "asym_id entity_id seq_id mon_id pdb_seq_num pdb_strand_id pdb_ins_code",
    );
    let mut atoms = open(
        "atom_site",
        "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_entity_id \
         label_seq_id Cartn_x Cartn_y Cartn_z auth_seq_id auth_asym_id pdbx_PDB_model_num",
    );
    // The classic output has room for one letter. DSSP only asks whether neighbours' letters differ.
    let lettered = chains
        .iter()
        .filter(|chain| !chain.is_empty())
        .zip(('A'..='Z').cycle());
    let residues =
        lettered.flat_map(|(chain, letter)| chain.iter().map(move |residue| (letter, residue)));
    for (number, (chain, residue)) in (1..).zip(residues) {
        let name = if residue.proline { "PRO" } else { "GLY" };
        let _ = writeln!(scheme, "{chain} 1 {number} {name} {number} {chain} .");
        for (serial, (atom, [x, y, z])) in
            (4 * number - 3..).zip(BACKBONE_ATOMS.iter().zip(residue.atoms))
        {
            let element = &atom[..1];
            let _ = writeln!(
                atoms,
                "ATOM {serial} {element} {atom} . {name} {chain} 1 {number} {x} {y} {z} {number} {chain} 1"
            );
        }
    }
    format!("data_backbone\n{scheme}{atoms}")
}
