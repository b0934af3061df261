//! Parts the residues under one chain name into molecules, and leaves ligands out.

use std::collections::{HashMap, HashSet};

use super::overlap::Grid;
use super::residue::{Point, Residue};

/// Residues that differ in any of these are never one molecule.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ChainKey {
    pub name: Vec<u8>,
    pub entity: Vec<u8>,
    /// How many END records come before it.
    pub ends: usize,
}

pub(super) struct Molecule<'a> {
    pub key: ChainKey,
    /// Never empty.
    pub residues: Vec<Residue>,
    /// The file's full sequence, or empty.
    pub declared: &'a [u8],
    pub had_copies: bool,
}

impl<'a> Molecule<'a> {
    pub fn split(key: &ChainKey, mut residues: Vec<Residue>, declared: &'a [u8]) -> Vec<Self> {
        residues.retain(Residue::is_amino_acid);
        let mut molecules = Vec::<Vec<Vec<Residue>>>::new();
        let (mut sites, mut grid) = (HashSet::new(), Grid::default());
        for run in bonded_runs(residues) {
            let last = molecules.last().and_then(|runs| runs.last()?.last());
            if last.is_none_or(|last| is_boundary(last, &run[0], declared))
                || run.iter().any(|residue| sites.contains(&residue.site))
                || grid.overlapped(&alpha_carbons(&run)).is_some()
            {
                molecules.push(Vec::new());
                (sites, grid) = Default::default();
            }
            sites.extend(run.iter().map(|residue| residue.site));
            grid.insert(&alpha_carbons(&run), 0);
            molecules
                .last_mut()
                .expect("the first run made one")
                .push(run);
        }
        let molecules = molecules.into_iter().map(|runs| Self {
            key: key.clone(),
            residues: without_free_residues(runs, declared),
            declared,
            had_copies: false,
        });
        molecules.filter(|m| !m.residues.is_empty()).collect()
    }

    /// A ligand is filed under the name of the chain that binds it. The wwPDB counts a peptide as a
    /// polymer from three residues.
    pub fn without_ligands(mut molecules: Vec<Self>) -> Vec<Self> {
        let mut longest = HashMap::new();
        for molecule in &molecules {
            let length = longest.entry(molecule.key.name.clone()).or_default();
            *length = molecule.residues.len().max(*length);
        }
        molecules.retain(|molecule| {
            let length = molecule.residues.len();
            let hetero = is_unlisted_hetero(&molecule.residues, molecule.declared);
            if length < longest[&molecule.key.name] {
                length > 2 && !hetero
            } else {
                length > 2 || !hetero || !molecule.declared.is_empty()
            }
        });
        molecules
    }

    /// CHARMM and NAMD give all proteins one chain name, and tell them apart by segment.
    pub fn name_after_segments(molecules: &mut [Self]) {
        let mut segments = HashMap::<_, HashSet<_>>::new();
        for molecule in molecules.iter() {
            let of_name = segments.entry(molecule.key.name.clone()).or_default();
            of_name.insert(molecule.residues[0].segment.clone());
        }
        for Molecule { key, residues, .. } in molecules {
            // An mmCIF's label for a molecule may be the author's name for another.
            if segments[&key.name].len() > 1 && residues[0].segment.len() > 2 {
                key.name.clone_from(&residues[0].segment);
            }
        }
    }
}

pub(super) fn alpha_carbons(residues: &[Residue]) -> Vec<Point> {
    residues.iter().filter_map(Residue::alpha_carbon).collect()
}

fn bonded_runs(residues: Vec<Residue>) -> Vec<Vec<Residue>> {
    let mut runs = Vec::<Vec<Residue>>::new();
    for next in residues {
        // A cyclic peptide's end is a bond's length from the start of its next frame.
        let continues = |last: &Residue| {
            let restarts = next.repeats_site && next.site.number < last.site.number;
            last.is_bonded_to(&next) && (!restarts || last.site.number == 9999)
        };
        match runs.last_mut() {
            Some(run) if run.last().is_some_and(continues) => run.push(next),
            _ => runs.push(vec![next]),
        }
    }
    runs
}

/// Whether two residues with no bond between them are of two molecules, or flank missing residues.
fn is_boundary(last: &Residue, next: &Residue, declared: &[u8]) -> bool {
    let step = next.site.number - last.site.number;
    // Some programs write TER at missing residues too, but there the numbering skips.
    let after_ter = last.terminators != next.terminators;
    if !declared.is_empty() {
        let positions = last.site.position.zip(next.site.position);
        return (after_ter && step <= 0) || positions.is_some_and(|(last, next)| next <= last);
    }
    // Biopython gives a modified residue a `label_asym_id` of its own.
    let new_segment = last.segment != next.segment && !last.hetero && !next.hetero;
    (after_ter && step <= 1) || last.is_terminal || new_segment
}

fn is_unlisted_hetero(residues: &[Residue], declared: &[u8]) -> bool {
    (residues.iter()).all(|residue| residue.hetero && !residue.is_listed(declared))
}

/// A run of HETATM residues alone is part of a chain only if it is numbered like a part.
fn without_free_residues(runs: Vec<Vec<Residue>>, declared: &[u8]) -> Vec<Residue> {
    let is_hetero = |run: &[Residue]| is_unlisted_hetero(run, declared);
    let all_hetero = runs.iter().all(|run| is_hetero(run));
    let (mut kept, mut next_number) = (Vec::new(), None);
    for run in runs.into_iter().rev() {
        let number = run[0].site.number;
        let in_order = all_hetero || next_number.is_some_and(|next| number < next);
        // Of lone ones, only selenomethionine is commoner in a chain than beside it.
        if !is_hetero(&run) || (in_order && (run.len() > 1 || run[0].letter() == b'M')) {
            next_number = Some(number);
            kept.push(run);
        }
    }
    kept.into_iter().rev().flatten().collect()
}
