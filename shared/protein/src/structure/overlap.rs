//! Finds backbones that lie in one place. DSSP would see hydrogen bonds between them, and call
//! their helices strand.

use std::collections::HashMap;

use super::Backbone;
use super::residue::{Point, is_within};

/// In ångström. The alpha carbons of residues that are not bonded never come so close.
const CLASH: f32 = 3.0;
/// A docked or predicted complex may have one or two clashes.
const MIN_CLASHES: usize = 3;
/// More than real atoms could fill; it bounds the time for those that are not real.
const MAX_IN_CELL: usize = 16;

/// Alpha carbons by their place, each with the index of its chain.
#[derive(Default)]
pub(super) struct Grid(HashMap<[i64; 3], Vec<(Point, usize)>>);

impl Grid {
    pub fn insert(&mut self, points: &[Point], chain: usize) {
        for &point in points {
            let cell = self.0.entry(cell(point)).or_default();
            cell.extend((cell.len() < MAX_IN_CELL).then_some((point, chain)));
        }
    }

    /// A chain that these atoms overlap.
    pub fn overlapped(&self, points: &[Point]) -> Option<usize> {
        let needed = MIN_CLASHES.min(points.len());
        let mut counts = HashMap::<usize, usize>::new();
        let mut clashes = points.iter().filter_map(|&point| self.clash(point));
        clashes.find(|&chain| *counts.entry(chain).and_modify(|n| *n += 1).or_insert(1) >= needed)
    }

    fn clash(&self, point: Point) -> Option<usize> {
        let [x, y, z] = cell(point);
        let cells = (0..27).map(|n| [x + n % 3 - 1, y + n / 3 % 3 - 1, z + n / 9 - 1]);
        let mut near = cells.filter_map(|cell| self.0.get(&cell)).flatten();
        Some(near.find(|(other, _)| is_within(point, *other, CLASH))?.1)
    }
}

fn cell(point: Point) -> [i64; 3] {
    point.map(|value| i64::from((value / CLASH).floor() as i32))
}

/// Sets of chains, as rising indices, that together hold every chain and of which none has two that
/// overlap. Each holds all the chains that it can, since a sheet may span chains.
pub fn without_overlap(chains: &[&[Backbone]]) -> Vec<Vec<usize>> {
    let alpha_carbons = |chain: &&[Backbone]| Vec::from_iter(chain.iter().map(|r| r.atoms[1]));
    let points = Vec::from_iter(chains.iter().map(alpha_carbons));
    let (mut sets, mut is_held) = (Vec::new(), vec![false; chains.len()]);
    while is_held.contains(&false) {
        let (mut set, mut grid) = (Vec::from_iter(0..chains.len()), Grid::default());
        set.sort_by_key(|&chain| is_held[chain]);
        set.retain(|&chain| {
            let fits = grid.overlapped(&points[chain]).is_none();
            if fits {
                grid.insert(&points[chain], chain);
                is_held[chain] = true;
            }
            fits
        });
        set.sort_unstable();
        sets.push(set);
    }
    sets
}
