//! Gathers the backbone atoms of either file format into residues and strands.

use std::collections::HashMap;

use super::strand::{Residue, Strand};
use super::{BACKBONE_ATOMS, MAX_STRUCTURE_RESIDUES, TOO_MANY_RESIDUES, names};
use crate::text::{excerpt, number};
use crate::{Error, Result};

/// An atom's fields, trimmed. Those that a file lacks are empty.
pub(super) struct Atom<'a> {
    pub hetero: bool,
    pub name: &'a [u8],
    pub residue: &'a [u8],
    pub chain: &'a [u8],
    pub number: &'a [u8],
    pub insertion: &'a [u8],
    /// From 1, in the full sequence.
    pub position: &'a [u8],
    pub coordinates: [&'a [u8]; 3],
}

#[derive(Default)]
pub(super) struct Atoms {
    pub strands: Vec<Strand>,
    by_name: HashMap<Vec<u8>, usize>,
    residues: usize,
}

impl Atoms {
    /// Returns the atom's strand, unless it is of no use to DSSP.
    pub fn add(&mut self, atom: &Atom) -> Result<Option<usize>> {
        let slot = BACKBONE_ATOMS
            .iter()
            .position(|name| name.as_bytes() == atom.name);
        let Some(slot) = slot.filter(|_| !names::is_water(atom.residue)) else {
            return Ok(None);
        };
        let invalid = |what, text| {
            Error::new(format!(
                "the atom's {what} is \"{}\", not a number",
                excerpt(text)
            ))
        };
        let mut point = [0.0; 3];
        for (value, text) in point.iter_mut().zip(atom.coordinates) {
            *value = number(text)
                .filter(|value: &f32| value.is_finite())
                .ok_or_else(|| invalid("coordinate", text))?;
        }
        let new = Residue {
            name: atom.residue.to_vec(),
            hetero: atom.hetero,
            number: number::<i32>(atom.number)
                .ok_or_else(|| invalid("residue number", atom.number))?
                .into(),
            insertion: atom.insertion.first().copied(),
            position: number::<usize>(atom.position).and_then(|position| position.checked_sub(1)),
            atoms: [None; 4],
        };
        let strand = self.strand(atom.chain);
        let residues = &mut self.strands[strand].residues;
        // The atoms of a site's alternative residues may take turns.
        let site = residues
            .iter()
            .enumerate()
            .rev()
            .take(8)
            .take_while(|(_, old)| old.shares_site(&new));
        let known = site
            .filter(|(_, old)| old.name == new.name)
            .map(|(index, _)| index)
            .next();
        let index = known.unwrap_or_else(|| {
            self.residues += 1;
            residues.push(new);
            residues.len() - 1
        });
        // Of an atom's alternate locations, mkdssp 4.2 keeps the last.
        residues[index].atoms[slot] = Some(point);
        if self.residues > MAX_STRUCTURE_RESIDUES {
            return Err(Error::new(TOO_MANY_RESIDUES));
        }
        Ok(Some(strand))
    }

    /// The number of the latest residue of the chain with this name.
    pub fn last_number(&self, chain: &[u8]) -> Option<i64> {
        Some(
            self.strands[*self.by_name.get(chain)?]
                .residues
                .last()?
                .number,
        )
    }

    /// Makes later atoms of a chain with this name begin another strand.
    pub fn close(&mut self, chain: &[u8]) {
        self.by_name.remove(chain);
    }

    fn strand(&mut self, chain: &[u8]) -> usize {
        if let Some(&index) = self.by_name.get(chain) {
            return index;
        }
        self.by_name.insert(chain.to_vec(), self.strands.len());
        self.strands.push(Strand {
            name: chain.to_vec(),
            residues: Vec::new(),
        });
        self.strands.len() - 1
    }
}
