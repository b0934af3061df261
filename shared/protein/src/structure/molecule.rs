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
        // A full sequence vouches for one molecule only if it has room for all the residues.
        let has_room = residues.iter().filter(|residue| !residue.hetero).count() <= declared.len();
        for run in bonded_runs(in_chain_order(bonded_runs(residues))) {
            let last = molecules.last().and_then(|runs| runs.last()?.last());
            if last.is_none_or(|last| is_boundary(last, &run[0], declared, has_room))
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

/// Some programs list modified or rebuilt residues after the rest. A run goes back beside an earlier
/// one if it is numbered like its neighbour and bonded to it.
fn in_chain_order(runs: Vec<Vec<Residue>>) -> Vec<Residue> {
    // By a residue's number, the latest run that it begins or ends.
    let (mut starts, mut ends) = (HashMap::<i64, usize>::new(), HashMap::<i64, usize>::new());
    let last = |index: usize| &runs[index][runs[index].len() - 1];
    let mut places = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let (start, end) = (run[0].site.number, last(index).site.number);
        let before = (ends.remove(&(start - 1))).filter(|&own| last(own).is_bonded_to(&run[0]));
        let after =
            (starts.remove(&(end + 1))).filter(|&own| last(index).is_bonded_to(&runs[own][0]));
        places.push(match (before, after) {
            (Some(before), _) => (before, 1),
            (None, Some(after)) => (after, -1),
            (None, None) => {
                starts.insert(start, index);
                ends.insert(end, index);
                (index, 0)
            }
        });
    }
    let mut placed = Vec::from_iter(places.into_iter().zip(runs));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().flat_map(|(_, run)| run).collect()
}

/// Whether two residues with no bond between them are of two molecules, or flank missing residues.
fn is_boundary(last: &Residue, next: &Residue, declared: &[u8], has_room: bool) -> bool {
    let step = next.site.number - last.site.number;
    // Some programs write TER at missing residues too, but there the numbering skips.
    let after_ter = last.terminators != next.terminators;
    let positions = last.site.position.zip(next.site.position);
    let starts_again = positions.is_some_and(|(last, next)| next <= last);
    if has_room && !declared.is_empty() {
        return (after_ter && step <= 0) || starts_again;
    }
    // Biopython gives a modified residue a `label_asym_id` of its own.
    let new_segment = last.segment != next.segment && !last.hetero && !next.hetero;
    (after_ter && step <= 1)
        || last.is_terminal
        || new_segment
        || (starts_again && !declared.is_empty())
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
