//! Finds a molecule's residues in its full sequence, or else what is missing between them.

use super::molecule::Molecule;
use super::residue::Residue;
use super::{Backbone, Polymer, positions};
use crate::Result;
use crate::placement::{self, Fragment};

const CONTRADICTION: &str =
    "the atoms contradict the file's full sequence, so theirs is used, with X at any chain break";
const COPIES: &str = "the file holds its atoms more than once, and only the first copy is used";

pub(super) fn polymer(molecule: Molecule, is_predicted: bool) -> Result<(Polymer, Vec<Backbone>)> {
    let (residues, declared) = (&molecule.residues[..], molecule.declared);
    let name = String::from_utf8_lossy(&molecule.key.name).into_owned();
    let placed = stated_positions(residues, declared).or_else(|| {
        let fragments = fragments(residues, |residue| match residue.letters[..] {
            [only] => only,
            _ => b'X',
        });
        placement::place(&fragments, declared).map(|starts| positions(&fragments, &starts))
    });
    let mut polymer = match placed {
        Some(positions) => Polymer {
            experiment: Default::default(),
            name,
            seq: declared.to_vec(),
            caveat: None,
            resolved: resolved(&positions, declared.len()).filter(|_| !is_predicted),
            positions,
        },
        None => {
            let mut polymer = Polymer::from_fragments(name, &fragments(residues, Residue::letter))?;
            if !declared.is_empty() {
                polymer.caveat = Some(CONTRADICTION.into());
            }
            polymer
        }
    };
    if molecule.had_copies {
        let other = polymer.caveat.map(|other| format!("; {other}"));
        polymer.caveat = Some(format!("{COPIES}{}", other.unwrap_or_default()));
    }
    let placed = residues.iter().zip(polymer.positions);
    let whole = placed.filter_map(|(residue, position)| Some((residue.backbone()?, position)));
    let backbones;
    (backbones, polymer.positions) = whole.unzip();
    Ok((polymer, backbones))
}

/// `None` if a residue has no certain place, since it would then count as missing.
fn resolved(positions: &[Option<usize>], length: usize) -> Option<Vec<bool>> {
    let mut resolved = vec![false; length];
    for &position in positions {
        resolved[position?] = true;
    }
    Some(resolved)
}

/// The positions that the file states, if they are all there and fit its sequence.
fn stated_positions(residues: &[Residue], declared: &[u8]) -> Option<Vec<Option<usize>>> {
    let fits = |residue: &Residue| (residue.is_listed(declared)).then_some(residue.site.position);
    let positions: Vec<_> = residues.iter().map(fits).collect::<Option<_>>()?;
    positions.is_sorted_by(|a, b| a < b).then_some(positions)
}

fn fragments(residues: &[Residue], letter: impl Fn(&Residue) -> u8) -> Vec<Fragment> {
    let mut fragments: Vec<Fragment> = Vec::new();
    let mut previous: Option<&Residue> = None;
    for next in residues {
        let gap = previous.map_or(Some(0), |previous| {
            let (before, after) = (previous.site.number, next.site.number);
            if previous.is_bonded_to(next) {
                // Numbering may skip by convention, or because residues were left out of the model.
                (after - before > 1).then_some(0)
            } else {
                Some(placement::gap_at_break(before, after))
            }
        });
        match (gap, fragments.last_mut()) {
            (None, Some(fragment)) => fragment.residues.push(letter(next)),
            _ => fragments.push(Fragment {
                residues: vec![letter(next)],
                gap: gap.unwrap_or(0),
            }),
        }
        previous = Some(next);
    }
    fragments
}
