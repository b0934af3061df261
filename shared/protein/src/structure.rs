//! The protein chains of a PDB or mmCIF file: each one's full sequence and the backbone of its first model.

mod atoms;
mod cif;
mod copies;
pub mod id;
pub mod mmcif;
mod molecule;
pub(crate) mod names;
pub mod overlap;
pub mod pdb;
mod residue;
mod sequence;

use crate::placement::{self, Fragment};
use crate::{Chain, Error, Experiment, MAX_RESIDUES, Result};

/// DSSP's classic output numbers its rows, breaks included, with five digits.
pub const MAX_STRUCTURE_RESIDUES: usize = 90_000;
pub(crate) const TOO_MANY_RESIDUES: &str =
    "the structure has more than the limit of 90000 residues";

/// The atoms that DSSP needs, in the order of [`Backbone::atoms`].
pub const BACKBONE_ATOMS: [&str; 4] = ["N", "CA", "C", "O"];

/// A residue with all four of its backbone atoms.
#[derive(Debug, Clone, PartialEq)]
pub struct Backbone {
    /// Proline has no hydrogen to donate, which is all that DSSP's states take from side chains.
    pub proline: bool,
    pub atoms: [[f32; 3]; 4],
}

/// A protein chain of a structure, not yet named or labelled.
#[derive(Debug, Clone, PartialEq)]
pub struct Polymer {
    /// The author's name for the chain, which may be empty.
    pub name: String,
    pub seq: Vec<u8>,
    /// What a user should know of how `seq` came about.
    pub caveat: Option<String>,
    /// For each residue that DSSP labels, its index in `seq`, if it has one.
    positions: Vec<Option<usize>>,
    /// Which residues of `seq` have coordinates. Only a full sequence can tell.
    resolved: Option<Vec<bool>>,
    experiment: Experiment,
}

impl Polymer {
    /// For a chain whose full sequence is not known.
    pub(crate) fn from_fragments(name: String, fragments: &[Fragment]) -> Result<Self> {
        if fragments
            .iter()
            .map(|fragment| fragment.gap + fragment.residues.len())
            .sum::<usize>()
            > MAX_RESIDUES
        {
            return Err(Error::too_many_residues().in_chain(&name));
        }
        let (seq, starts) = placement::fill(fragments);
        let caveat = match fragments.iter().filter(|fragment| fragment.gap > 0).count() {
            0 => None,
            breaks => Some(format!(
                "no full sequence is known, so X stands for the residues missing at {breaks} chain break(s)"
            )),
        };
        Ok(Self {
            name,
            seq,
            caveat,
            positions: positions(fragments, &starts),
            resolved: None,
            experiment: Experiment::default(),
        })
    }

    /// How many residues DSSP labels.
    pub fn observed(&self) -> usize {
        self.positions.len()
    }

    /// The chain, given DSSP's letter for each observed residue. The others get `?`.
    pub fn labelled(&self, id: &str, letters: &[u8]) -> Result<Chain> {
        let mut labels = vec![b'?'; self.seq.len()];
        for (position, &letter) in self.positions.iter().zip(letters) {
            if let Some(position) = *position {
                labels[position] = letter;
            }
        }
        let chain = Chain::new(id, &self.seq)?
            .with_labels(labels)?
            .with_experiment(&self.experiment);
        match &self.resolved {
            Some(resolved) => chain.with_resolved(resolved.clone()),
            None => Ok(chain),
        }
    }
}

/// The index of each residue of fragments that begin at `starts`.
fn positions(fragments: &[Fragment], starts: &[Option<usize>]) -> Vec<Option<usize>> {
    let placed = fragments.iter().zip(starts);
    placed
        .flat_map(|(fragment, start)| {
            (0..fragment.residues.len()).map(|offset| start.map(|start| start + offset))
        })
        .collect()
}

/// Each protein chain, with the backbone of each of its [observed](Polymer::observed) residues.
pub type Structure = Vec<(Polymer, Vec<Backbone>)>;

fn found_by(mut structure: Structure, experiment: &Experiment) -> Structure {
    (structure.iter_mut()).for_each(|(polymer, _)| polymer.experiment = experiment.clone());
    structure
}

#[cfg(test)]
mod tests;
