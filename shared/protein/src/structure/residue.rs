//! A residue's backbone, as a file gives it.

use super::Backbone;

/// In ångström. The first is DSSP's own limit.
const MAX_PEPTIDE_BOND: f32 = 2.5;
const MAX_CA_STEP: f32 = 4.3;

pub(super) type Point = [f32; 3];

pub(super) fn is_within(a: Point, b: Point, limit: f32) -> bool {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>() <= limit * limit
}

/// What names a residue within its chain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub number: i64,
    pub insertion: Option<u8>,
    /// Its index in the full sequence, which only mmCIF gives.
    pub position: Option<usize>,
}

pub(super) struct Residue {
    pub site: Site,
    /// Several where the site holds a mixture; the first stands for them.
    pub letters: Vec<u8>,
    pub has_known_name: bool,
    pub hetero: bool,
    pub atoms: [Option<Point>; 4],
    /// Each atom that was read, with its alternate location.
    pub locations: Vec<(usize, Option<u8>)>,
    /// Its place among all the file's residues.
    pub serial: usize,
    /// A PDB file's segment id, or an mmCIF's `label_asym_id`.
    pub segment: Vec<u8>,
    /// How many TER records come before it.
    pub terminators: usize,
    /// Whether an earlier residue of its chain has its site.
    pub repeats_site: bool,
    /// Whether it has a second oxygen or a cap, as only a molecule's last residue does.
    pub is_terminal: bool,
}

impl Residue {
    pub fn letter(&self) -> u8 {
        self.letters[0]
    }

    pub fn alpha_carbon(&self) -> Option<Point> {
        self.atoms[1]
    }

    pub fn backbone(&self) -> Option<Backbone> {
        let [n, ca, c, o] = self.atoms;
        Some(Backbone {
            proline: self.letter() == b'P',
            atoms: [n?, ca?, c?, o?],
        })
    }

    pub fn is_amino_acid(&self) -> bool {
        self.has_known_name || self.atoms[..3].iter().all(Option::is_some)
    }

    /// Whether the full sequence has this residue where the file says that it does.
    pub fn is_listed(&self, declared: &[u8]) -> bool {
        let listed = self.site.position.and_then(|at| declared.get(at));
        listed.is_some_and(|letter| self.letters.contains(letter))
    }

    pub fn is_bonded_to(&self, next: &Self) -> bool {
        let within = |a: Option<Point>, b: Option<Point>, limit| Some(is_within(a?, b?, limit));
        within(self.atoms[2], next.atoms[0], MAX_PEPTIDE_BOND)
            .or_else(|| within(self.atoms[1], next.atoms[1], MAX_CA_STEP))
            .unwrap_or(next.site.number - self.site.number == 1)
    }
}
