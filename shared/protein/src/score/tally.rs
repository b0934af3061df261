//! The counts behind one chain's scores, in a form that adds up over chains.

use std::ops::AddAssign;

use super::share::{Share, percent};
use super::sov;
use crate::{Labels, State};

/// A helix of fewer residues cannot make one turn.
const SHORTEST_HELIX: usize = 3;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally {
    pub(super) confusion: [[u64; 3]; 3],
    pub(super) sov: Share,
    pub(super) internal: Share,
    pub(super) boundary: Share,
    pub(super) eight: Share,
    /// Rows are labels and columns predictions, both ordered and then disordered.
    pub(super) disorder: [[u64; 2]; 2],
    /// Of the predicted helices.
    pub(super) short_helices: Share,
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
        for segment in predicted.chunk_by(PartialEq::eq) {
            if segment[0] == State::Helix {
                (tally.short_helices).add(f64::from(segment.len() < SHORTEST_HELIX), 1);
            }
        }
        tally
    }

    /// Counts a residue that has a label and a prediction in eight states.
    pub fn add_eight(&mut self, is_right: bool) {
        self.eight.add(f64::from(is_right), 1);
    }

    /// Counts a residue that is known to be in its structure or missing from it.
    pub fn add_disorder(&mut self, is_missing: bool, is_predicted_so: bool) {
        self.disorder[usize::from(is_missing)][usize::from(is_predicted_so)] += 1;
    }

    /// Matthews's correlation; `None` unless the labels have both kinds of residue.
    pub(super) fn disorder_mcc(&self) -> Option<f64> {
        let [[tn, fp], [fn_, tp]] = self.disorder.map(|row| row.map(|count| count as f64));
        let (labels, predictions) = ((tn + fp) * (fn_ + tp), (tn + fn_) * (fp + tp));
        // A constant prediction makes the numerator 0 too, and scores 0.
        (labels > 0.0).then(|| (tp * tn - fp * fn_) / (labels * predictions.max(1.0)).sqrt())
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
        for (sums, counts) in [
            (
                self.confusion.as_flattened_mut(),
                other.confusion.as_flattened(),
            ),
            (
                self.disorder.as_flattened_mut(),
                other.disorder.as_flattened(),
            ),
        ] {
            (sums.iter_mut().zip(counts)).for_each(|(sum, count)| *sum += count);
        }
        for (sum, share) in [
            (&mut self.sov, other.sov),
            (&mut self.internal, other.internal),
            (&mut self.boundary, other.boundary),
            (&mut self.eight, other.eight),
            (&mut self.short_helices, other.short_helices),
        ] {
            sum.add(share.earned, share.possible);
        }
    }
}
