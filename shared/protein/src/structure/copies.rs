//! Drops second copies of a molecule: frames that no MODEL record announces, and alternate
//! conformations that have lost their letters.

use std::collections::HashMap;

use super::molecule::{Molecule, alpha_carbons};
use super::overlap::Grid;
use super::residue::Residue;

/// Keeps the first of each, and tells whether the file holds several frames.
pub(super) fn remove(molecules: &mut Vec<Molecule>) -> bool {
    let (mut kept, mut grid) = (Vec::<Molecule>::new(), Grid::default());
    let (mut by_sequence, mut has_frames) = (HashMap::<_, usize>::new(), false);
    for molecule in molecules.drain(..) {
        let points = alpha_carbons(&molecule.residues);
        let overlapped = grid.overlapped(&points);
        let overlapped = overlapped.filter(|&index| kept[index].key.name == molecule.key.name);
        let letters = Vec::from_iter(molecule.residues.iter().map(Residue::letter));
        let identity = (molecule.key.name.clone(), letters);
        if let Some(&first) = by_sequence.get(&identity) {
            // A twin that stands beside the first is a subunit, unless a new frame has begun.
            has_frames |= overlapped.is_some() || kept[first].key.ends != molecule.key.ends;
            if has_frames {
                kept[first].had_copies = true;
                continue;
            }
        }
        if let Some(index) = overlapped
            && let Some(shared) = repeated_residues(&kept[index], &molecule)
        {
            let (first, mut rest) = (&mut kept[index], molecule.residues);
            rest.drain(..shared);
            let ends = first.residues.last().zip(rest.first());
            if ends.is_some_and(|(last, next)| next.site.number == last.site.number + 1) {
                grid.insert(&alpha_carbons(&rest), index);
                first.residues.extend(rest);
            }
            first.had_copies = true;
            continue;
        }
        by_sequence.entry(identity).or_insert(kept.len());
        grid.insert(&points, kept.len());
        kept.push(molecule);
    }
    *molecules = kept;
    has_frames
}

/// How many residues `later` repeats, if it is a stretch of `first` again and perhaps its continuation.
fn repeated_residues(first: &Molecule, later: &Molecule) -> Option<usize> {
    let start = (first.residues.iter()).rposition(|own| own.site == later.residues[0].site)?;
    let mut pairs = first.residues[start..].iter().zip(&later.residues);
    let count = pairs.len();
    (pairs.all(|(a, b)| a.site == b.site && a.letter() == b.letter())).then_some(count)
}
