//! Gathers the backbone atoms of either file format into residues.

use std::collections::HashMap;

use super::molecule::{ChainKey, Molecule};
use super::residue::{Point, Residue, Site, is_within};
use super::{MAX_STRUCTURE_RESIDUES, Structure, TOO_MANY_RESIDUES, copies, names, sequence};
use crate::text::{excerpt, number};
use crate::{Error, Result};

/// In ångström: less than between the like atoms of two residues, and more than across one.
const SAME_ATOM: f32 = 2.0;
const SAME_RESIDUE: f32 = 4.0;

/// An atom's fields, trimmed. Those that a file lacks are empty.
#[derive(Default)]
pub(super) struct Atom<'a> {
    pub hetero: bool,
    pub name: &'a [u8],
    pub alternate: &'a [u8],
    pub residue: &'a [u8],
    pub chain: &'a [u8],
    pub entity: &'a [u8],
    pub segment: &'a [u8],
    pub number: &'a [u8],
    pub insertion: &'a [u8],
    /// From 1, in the full sequence.
    pub position: &'a [u8],
    pub coordinates: [&'a [u8]; 3],
}

#[derive(Default)]
pub(super) struct Atoms {
    /// How many END and TER records have been read.
    pub ends: usize,
    pub terminators: usize,
    /// A predicted structure has every residue, and so cannot tell which would be missing.
    pub is_predicted: bool,
    chains: HashMap<ChainKey, Residues>,
    residues: usize,
}

#[derive(Default)]
struct Residues {
    all: Vec<Residue>,
    /// The latest at each site.
    by_site: HashMap<Site, usize>,
}

impl Atoms {
    pub fn add(&mut self, atom: &Atom) -> Result<()> {
        let slot = names::backbone_atom(atom.name, atom.residue);
        let ends_molecule = names::ends_molecule(atom.name, atom.residue);
        if (slot.is_none() && !ends_molecule) || self.residues > MAX_STRUCTURE_RESIDUES {
            return Ok(());
        }
        let chain = self.chains.entry(ChainKey {
            name: atom.chain.to_vec(),
            entity: atom.entity.to_vec(),
            ends: self.ends,
        });
        let chain = chain.or_default();
        let site = site(atom)?;
        let Some(slot) = slot.filter(|_| !ends_molecule) else {
            let owner = chain.all.last_mut();
            let owner = owner.filter(|last| last.site == site || names::is_cap(atom.residue));
            owner.into_iter().for_each(|last| last.is_terminal = true);
            return Ok(());
        };
        let (point, location) = (point(atom)?, (slot, atom.alternate.first().copied()));
        let letter = names::letter_or_x(atom.residue);
        let earlier = chain.by_site.get(&site).copied();
        let own = earlier.filter(|&index| {
            let residue = &chain.all[index];
            let is_open = index + 1 == chain.all.len() && residue.terminators == self.terminators;
            belongs(residue, is_open, location, point)
        });
        let index = own.unwrap_or_else(|| {
            self.residues += 1;
            chain.by_site.insert(site, chain.all.len());
            chain.all.push(Residue {
                site,
                letters: Vec::new(),
                has_known_name: names::letter(atom.residue).is_some(),
                hetero: atom.hetero,
                atoms: [None; 4],
                locations: Vec::new(),
                serial: self.residues,
                segment: atom.segment.to_vec(),
                terminators: self.terminators,
                repeats_site: earlier.is_some(),
                is_terminal: false,
            });
            chain.all.len() - 1
        });
        let residue = &mut chain.all[index];
        // Of an atom's alternate locations, mkdssp 4.2 keeps the last.
        residue.atoms[slot] = Some(point);
        if !residue.locations.contains(&location) {
            residue.locations.push(location);
        }
        if !residue.letters.contains(&letter) {
            residue.letters.push(letter);
        }
        Ok(())
    }

    /// `declared` gives a chain's full sequence, if the file has it.
    pub fn into_structure<'a>(
        self,
        declared: impl Fn(&ChainKey) -> Option<&'a Vec<u8>>,
    ) -> Result<Structure> {
        let mut molecules = Vec::new();
        for (key, residues) in self.chains {
            let declared = declared(&key).map_or(&[][..], Vec::as_slice);
            molecules.extend(Molecule::split(&key, residues.all, declared));
        }
        molecules.sort_by_key(|molecule| molecule.residues[0].serial);
        // A trajectory may run on past the limit, since only its first frame counts.
        let is_cut_short = self.residues > MAX_STRUCTURE_RESIDUES;
        molecules.truncate(molecules.len().saturating_sub(usize::from(is_cut_short)));
        let mut molecules = Molecule::without_ligands(molecules);
        if !copies::remove(&mut molecules) && is_cut_short {
            return Err(Error::new(TOO_MANY_RESIDUES));
        }
        Molecule::name_after_segments(&mut molecules);
        let polymer = |molecule| sequence::polymer(molecule, self.is_predicted);
        molecules.into_iter().map(polymer).collect()
    }
}

/// Whether an atom is this residue's, and not that of a later one with the same number.
fn belongs(residue: &Residue, is_open: bool, location: (usize, Option<u8>), point: Point) -> bool {
    let (slot, alternate) = location;
    let is_near = |atom: &Option<Point>, limit| atom.is_some_and(|a| is_within(a, point, limit));
    if residue.locations.contains(&location) {
        // Programs that drop alternate locations' letters or insertion codes leave both kinds of repeat.
        let is_whole = residue.atoms.iter().all(Option::is_some);
        return is_open && (slot > 1 || !is_whole || is_near(&residue.atoms[slot], SAME_ATOM));
    }
    // Alternate locations may come in a block, anywhere later in the file.
    let has_alternates = (residue.locations.iter()).any(|&(of, at)| of == slot && at.is_some());
    is_open
        || (alternate.is_some() && has_alternates)
        || residue.atoms.iter().any(|atom| is_near(atom, SAME_RESIDUE))
}

fn site(atom: &Atom) -> Result<Site> {
    let parsed = residue_number(atom.number);
    Ok(Site {
        number: parsed.ok_or_else(|| not_a_number("residue number", atom.number))?,
        insertion: atom.insertion.first().copied(),
        position: number::<usize>(atom.position).and_then(|position| position.checked_sub(1)),
    })
}

/// Past 9999, four columns hold hybrid-36 (`A000` to `ZZZZ`, then `a000`), hexadecimal or stars.
fn residue_number(text: &[u8]) -> Option<i64> {
    let in_base = |base| i64::from_str_radix(str::from_utf8(text).ok()?, base).ok();
    let hybrid = |first: i64| Some(in_base(36)? - 10 * 36_i64.pow(3) + first);
    number::<i32>(text).map(i64::from).or_else(|| match text {
        [b'A'..=b'Z', _, _, _] => hybrid(10_000),
        [b'a'..=b'z', _, _, _] => hybrid(10_000 + 26 * 36_i64.pow(3)),
        [b'2'..=b'9', _, _, _] => in_base(16),
        b"****" => Some(10_000),
        _ => None,
    })
}

fn point(atom: &Atom) -> Result<Point> {
    let [x, y, z] = atom.coordinates.map(|text| {
        let value = number(text).filter(|value: &f32| value.is_finite());
        value.ok_or_else(|| not_a_number("coordinate", text))
    });
    Ok([x?, y?, z?])
}

fn not_a_number(what: &str, text: &[u8]) -> Error {
    let text = excerpt(text);
    Error::new(format!("the atom's {what} is \"{text}\", not a number"))
}
