//! How well predicted classes match the true ones.

use protein::Class;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scores {
    /// In percent.
    pub accuracy: f64,
    pub correct: usize,
    /// Matthews' correlation over all classes at once (Gorodkin's R_K), from -1 to 1.
    pub mcc: f64,
    pub classes: Vec<ClassScores>,
    /// Rows are true classes and columns predictions, both in the order of `classes`.
    pub confusion: Vec<Vec<usize>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ClassScores {
    pub class: Class,
    pub chains: usize,
    /// The percentage of this class's chains that are right.
    pub accuracy: f64,
    /// Of this class against all the others.
    pub mcc: f64,
}

impl Scores {
    /// Labels and predictions index `classes`, each of which must be some chain's label.
    pub(crate) fn of(classes: &[Class], labels: &[u8], predictions: &[u8]) -> Self {
        let pairs = || (labels.iter().zip(predictions)).map(|(&l, &p)| (l.into(), p.into()));
        let confusion = count(classes.len(), pairs());
        let class_scores = |(own, &class): (usize, _)| {
            let chains = confusion[own].iter().sum();
            let is_own = |(l, p): (usize, usize)| ((l == own).into(), (p == own).into());
            ClassScores {
                class,
                chains,
                accuracy: percent(confusion[own][own], chains),
                mcc: mcc(&count(2, pairs().map(is_own))),
            }
        };
        let correct = correct(labels, predictions);
        Self {
            accuracy: percent(correct, labels.len()),
            correct,
            mcc: mcc(&confusion),
            classes: classes.iter().enumerate().map(class_scores).collect(),
            confusion,
        }
    }
}

pub(crate) fn correct(labels: &[u8], predictions: &[u8]) -> usize {
    labels
        .iter()
        .zip(predictions)
        .filter(|(l, p)| l == p)
        .count()
}

pub(crate) fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn count(classes: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut confusion = vec![vec![0; classes]; classes];
    pairs.for_each(|(label, prediction)| confusion[label][prediction] += 1);
    confusion
}

/// 0 where one class is always predicted.
fn mcc(confusion: &[Vec<usize>]) -> f64 {
    let sums = |cell: &dyn Fn(usize, usize) -> usize| -> Vec<f64> {
        let sum = |own| {
            (0..confusion.len())
                .map(|other| cell(own, other) as f64)
                .sum()
        };
        (0..confusion.len()).map(sum).collect()
    };
    let labelled = sums(&|own, other| confusion[own][other]);
    let predicted = sums(&|own, other| confusion[other][own]);
    let right: f64 = (confusion.iter().enumerate())
        .map(|(own, row)| row[own] as f64)
        .sum();
    let all: f64 = labelled.iter().sum();
    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(l, r)| l * r).sum::<f64>();
    let spread =
        (all * all - dot(&labelled, &labelled)) * (all * all - dot(&predicted, &predicted));
    (right * all - dot(&labelled, &predicted)) / spread.sqrt().max(1.0)
}

/// The two-sided p-value of McNemar's exact test, given how often only one method of two is right.
pub(crate) fn mcnemar(wins: usize, losses: usize) -> f64 {
    // Binomial terms relative to the middle one, which cannot overflow.
    let tosses = wins + losses;
    let (mut term, mut tail, mut all) = (1.0, 0.0, 0.0);
    for heads in (0..=tosses / 2).rev() {
        let both_sides = if 2 * heads == tosses {
            term
        } else {
            2.0 * term
        };
        all += both_sides;
        tail += if heads <= wins.min(losses) {
            both_sides
        } else {
            0.0
        };
        term *= heads as f64 / (tosses - heads + 1) as f64;
    }
    tail / all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_equal_those_worked_by_hand() {
        let scores = Scores::of(&Class::ALL[..3], &[0, 0, 0, 1, 1, 2], &[0, 0, 1, 1, 1, 0]);
        assert_eq!(scores.confusion, [[2, 1, 0], [0, 2, 0], [1, 0, 0]]);
        assert_eq!((scores.correct, scores.accuracy), (4, 400.0 / 6.0));
        assert!((scores.mcc - 9.0 / (22.0f64 * 18.0).sqrt()).abs() < 1e-12);
        let own: Vec<_> = scores.classes.iter().map(|c| (c.accuracy, c.mcc)).collect();
        assert_eq!(own[0], (200.0 / 3.0, 1.0 / 3.0));
        assert!((own[1].1 - 0.5f64.sqrt()).abs() < 1e-12);
        assert_eq!(own[2], (0.0, 0.0));
    }

    #[test]
    fn mcnemar_is_the_binomial_test() {
        assert!((mcnemar(1, 9) - 22.0 / 1024.0).abs() < 1e-12);
        assert!((mcnemar(5, 0) - 2.0 / 32.0).abs() < 1e-12);
        assert_eq!(
            [mcnemar(0, 0), mcnemar(3, 4), mcnemar(5000, 5000)],
            [1.0; 3]
        );
    }
}
