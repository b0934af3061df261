//! The counts behind one chain's scores, in a form that adds up over chains.

use std::ops::AddAssign;

use super::share::{Share, percent};
use super::sov;
use crate::{Labels, State};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally {
    pub(super) confusion: [[u64; 3]; 3],
    pub(super) sov: Share,
    pub(super) internal: Share,
    pub(super) boundary: Share,
}

impl Tally {
    /// # Panics
    /// If the lengths differ.
    pub fn of(labels: &Labels, predicted: &[State]) -> Self {
        let labels: Vec<Option<State>> = labels.states().collect();
        assert_eq!(labels.len(), predicted.len());
        let mut tally = Self {
            sov: sov::sov99(&labels, predicted),
            ..Self::default()
        };
        for (index, (&label, &prediction)) in labels.iter().zip(predicted).enumerate() {
            let Some(state) = label else { continue };
            tally.confusion[state.index()][prediction.index()] += 1;
            let neighbours = [index.wrapping_sub(1), index + 1].map(|at| labels.get(at).copied());
            let region = match neighbours {
                _ if state == State::Coil => continue,
                [Some(left), Some(right)] if left == label && right == label => &mut tally.internal,
                // The missing label decides the region, so the residue counts in neither.
                [Some(left), Some(right)]
                    if left.or(label) == label && right.or(label) == label =>
                {
                    continue;
                }
                _ => &mut tally.boundary,
            };
            region.add(f64::from(state == prediction), 1);
        }
        tally
    }

    /// How many residues have a label.
    pub fn residues(&self) -> u64 {
        self.confusion.as_flattened().iter().sum()
    }

    pub fn correct(&self) -> u64 {
        (0..3).map(|state| self.confusion[state][state]).sum()
    }

    /// In percent; `None` if no residue has a label.
    pub fn q3(&self) -> Option<f64> {
        percent(self.correct() as f64, self.residues())
    }

    /// In percent; `None` if no residue has a label.
    pub fn sov99(&self) -> Option<f64> {
        self.sov.percent()
    }
}

impl AddAssign<&Tally> for Tally {
    fn add_assign(&mut self, other: &Tally) {
        let cells = self.confusion.as_flattened_mut().iter_mut();
        cells
            .zip(other.confusion.as_flattened())
            .for_each(|(sum, count)| *sum += count);
        self.sov.add(other.sov.earned, other.sov.possible);
        self.internal
            .add(other.internal.earned, other.internal.possible);
        self.boundary
            .add(other.boundary.earned, other.boundary.possible);
    }
}
