//! Whether probabilities and confidences mean what they say.

use protein::{Chain, Prediction};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Calibration {
    /// Expected calibration error: residues are grouped into tenths by their state's probability,
    /// and each group's distance between that and its accuracy is weighted by its size.
    pub ece: f64,
    /// For each confidence that occurs, rising.
    pub levels: Vec<Level>,
}

#[derive(Debug, Serialize)]
pub struct Level {
    pub confidence: usize,
    pub residues: u64,
    pub q3: f64,
    /// The mean probability of the predicted states.
    pub probability: f64,
}

#[derive(Default)]
pub(super) struct Counts {
    by_probability: [Group; 10],
    by_confidence: [Group; 10],
}

#[derive(Default)]
struct Group {
    residues: u64,
    correct: f64,
    expected: f64,
}

impl Counts {
    pub fn add(&mut self, chain: &Chain, prediction: &Prediction) {
        let labels = chain.labels().into_iter().flat_map(|l| l.states());
        for (residue, (label, confidence)) in labels.zip(prediction.confidences()).enumerate() {
            let Some(label) = label else { continue };
            let state = prediction.states()[residue];
            let probability = f64::from(prediction.probabilities()[residue][state.index()]);
            for group in [
                &mut self.by_probability[((10.0 * probability) as usize).min(9)],
                &mut self.by_confidence[usize::from(confidence)],
            ] {
                group.residues += 1;
                group.correct += f64::from(label == state);
                group.expected += probability;
            }
        }
    }

    /// Needs at least one residue.
    pub fn finish(self) -> Calibration {
        let groups = || self.by_probability.iter();
        let residues: u64 = groups().map(|group| group.residues).sum();
        let error: f64 = groups().map(|g| (g.correct - g.expected).abs()).sum();
        let levels = (self.by_confidence.iter().enumerate())
            .filter(|(_, group)| group.residues > 0)
            .map(|(confidence, group)| Level {
                confidence,
                residues: group.residues,
                q3: 100.0 * group.correct / group.residues as f64,
                probability: 100.0 * group.expected / group.residues as f64,
            });
        Calibration {
            ece: 100.0 * error / residues as f64,
            levels: levels.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use protein::State;

    use super::*;

    #[test]
    fn errors_of_opposite_sign_do_not_cancel() {
        // Two residues at 0.5 are both right, and two at 1.0 are half right.
        let (unsure, sure) = ([0.5, 0.25, 0.25], [1.0, 0.0, 0.0]);
        let probabilities = vec![unsure, unsure, sure, sure, sure];
        let chain = Chain::new("a", "AAAAA").unwrap();
        let mut counts = Counts::default();
        counts.add(
            &chain.with_labels("HHHE?").unwrap(),
            &Prediction::new(vec![State::Helix; 5], probabilities),
        );
        let Calibration { ece, levels } = counts.finish();
        let levels: Vec<_> = levels.iter().map(|l| (l.confidence, l.q3)).collect();
        assert_eq!((ece, levels), (50.0, vec![(2, 100.0), (9, 50.0)]));
    }
}
