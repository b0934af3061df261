//! Turns the residues under one chain name into a polymer: drops ligands and finds what is missing.

use super::{Backbone, Polymer, names, positions};
use crate::Result;
use crate::placement::{self, Fragment};

/// In ångström. The first is DSSP's own limit.
const MAX_PEPTIDE_BOND: f32 = 2.5;
const MAX_CA_STEP: f32 = 4.3;

pub(super) struct Strand {
    pub name: Vec<u8>,
    pub residues: Vec<Residue>,
}

pub(super) struct Residue {
    pub name: Vec<u8>,
    pub hetero: bool,
    pub number: i64,
    pub insertion: Option<u8>,
    /// Its index in the full sequence, which only mmCIF gives.
    pub position: Option<usize>,
    pub atoms: [Option<[f32; 3]>; 4],
}

impl Residue {
    pub fn shares_site(&self, other: &Self) -> bool {
        (self.number, self.insertion, self.position)
            == (other.number, other.insertion, other.position)
    }

    fn letter(&self) -> u8 {
        names::letter_or_x(&self.name)
    }

    fn backbone(&self) -> Option<Backbone> {
        let [n, ca, c, o] = self.atoms;
        Some(Backbone {
            proline: self.name == b"PRO",
            atoms: [n?, ca?, c?, o?],
        })
    }

    fn is_amino_acid(&self) -> bool {
        names::letter(&self.name).is_some() || self.atoms[..3].iter().all(Option::is_some)
    }

    fn is_bonded_to(&self, next: &Self) -> bool {
        let within = |a: Option<[f32; 3]>, b: Option<[f32; 3]>, limit: f32| {
            let squared: f32 = a?.iter().zip(b?).map(|(a, b)| (a - b).powi(2)).sum();
            Some(squared <= limit * limit)
        };
        within(self.atoms[2], next.atoms[0], MAX_PEPTIDE_BOND)
            .or_else(|| within(self.atoms[1], next.atoms[1], MAX_CA_STEP))
            .unwrap_or(next.number - self.number == 1)
    }
}

impl Strand {
    /// `declared` is the full sequence, or empty. `None` if the strand is no protein.
    pub fn into_polymer(self, declared: &[u8]) -> Result<Option<(Polymer, Vec<Backbone>)>> {
        let residues = without_ligands(self.residues, declared);
        if residues.is_empty() {
            return Ok(None);
        }
        let name = String::from_utf8_lossy(&self.name).into_owned();
        let sites: Vec<&[Residue]> = residues.chunk_by(Residue::shares_site).collect();
        let placed = stated_positions(&sites, declared).or_else(|| {
            let wildcard = |site: &[Residue]| {
                if site.len() > 1 {
                    b'X'
                } else {
                    site[0].letter()
                }
            };
            let fragments = fragments(&sites, wildcard);
            placement::place(&fragments, declared).map(|starts| positions(&fragments, &starts))
        });
        let mut polymer = match placed {
            Some(positions) => Polymer {
                name,
                seq: declared.to_vec(),
                caveat: None,
                positions,
            },
            None => {
                let mut polymer =
                    Polymer::from_fragments(name, &fragments(&sites, |site| site[0].letter()))?;
                if !declared.is_empty() {
                    let cause = "the atoms contradict the file's full sequence, so theirs is used, with X at any chain break";
                    polymer.caveat = Some(cause.to_owned());
                }
                polymer
            }
        };
        // DSSP sees all of a site's residues, as it would in the file; the first one labels the site.
        let mut backbones = Vec::new();
        for (site, mut position) in sites.iter().zip(std::mem::take(&mut polymer.positions)) {
            for backbone in site.iter().filter_map(Residue::backbone) {
                backbones.push(backbone);
                polymer.positions.push(position.take());
            }
        }
        Ok(Some((polymer, backbones)))
    }
}

/// A HETATM residue belongs if the full sequence lists it or a peptide bond ties it to a neighbour.
fn without_ligands(mut residues: Vec<Residue>, declared: &[u8]) -> Vec<Residue> {
    residues.retain(Residue::is_amino_acid);
    let bonded = |before: usize| match residues.get(before..).unwrap_or_default() {
        [first, second, ..] => first.is_bonded_to(second),
        _ => false,
    };
    let belongs = |(index, residue): (usize, &Residue)| {
        let listed =
            residue.position.and_then(|position| declared.get(position)) == Some(&residue.letter());
        !residue.hetero
            || residue.name == b"MSE"
            || listed
            || bonded(index)
            || bonded(index.wrapping_sub(1))
    };
    let mut kept = residues
        .iter()
        .enumerate()
        .map(belongs)
        .collect::<Vec<_>>()
        .into_iter();
    residues.retain(|_| kept.next() == Some(true));
    residues
}

/// The positions that the file states, if they are all there and fit its sequence.
fn stated_positions(sites: &[&[Residue]], declared: &[u8]) -> Option<Vec<Option<usize>>> {
    let fits = |site: &&[Residue]| {
        let position = site[0].position?;
        let letter = *declared.get(position)?;
        site.iter()
            .any(|residue| residue.letter() == letter)
            .then_some(Some(position))
    };
    let positions: Vec<_> = sites.iter().map(fits).collect::<Option<_>>()?;
    positions.is_sorted_by(|a, b| a < b).then_some(positions)
}

fn fragments(sites: &[&[Residue]], letter: impl Fn(&[Residue]) -> u8) -> Vec<Fragment> {
    let mut fragments: Vec<Fragment> = Vec::new();
    let mut previous: Option<&Residue> = None;
    for site in sites {
        let next = &site[0];
        let gap = previous.map_or(Some(0), |previous| {
            if previous.is_bonded_to(next) {
                // Numbering may skip by convention, or because residues were left out of the model.
                (next.number - previous.number > 1).then_some(0)
            } else {
                Some(placement::gap_at_break(previous.number, next.number))
            }
        });
        match (gap, fragments.last_mut()) {
            (None, Some(fragment)) => fragment.residues.push(letter(site)),
            _ => fragments.push(Fragment {
                residues: vec![letter(site)],
                gap: gap.unwrap_or(0),
            }),
        }
        previous = Some(next);
    }
    fragments
}
