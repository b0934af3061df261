//! Cross-validation at a fraction of the cost of training on each fold's complement in turn.

use crate::classifier::class_pairs;
use crate::error::require;
use crate::solver::{Folds, LANES, Problem};
use crate::train::check_labels;
use crate::{Error, Params, Rows, precision, vote};
use simd::Isa;

/// Each row's class according to a classifier that is trained on the rows of all other folds.
///
/// Every class must occur in two folds or more. Each classifier meets the tolerance, as those of
/// [`train`](crate::train) do, but is not the same to the bit: a row whose decision value is
/// within about the tolerance of 0 may go the other way.
pub fn cross_validate(
    rows: &Rows,
    labels: &[u8],
    classes: usize,
    folds: &[u8],
    params: &Params,
) -> Result<Vec<u8>, Error> {
    cross_validate_on(Isa::current()?, rows, labels, classes, folds, params)
}

pub(crate) fn cross_validate_on(
    isa: Isa,
    rows: &Rows,
    labels: &[u8],
    classes: usize,
    folds: &[u8],
    params: &Params,
) -> Result<Vec<u8>, Error> {
    params.check()?;
    check_labels(rows, labels, classes)?;
    check_folds(labels, classes, folds)?;
    let kernel = precision::kernel(isa, rows, params)?;

    let pairs: Vec<_> = class_pairs(classes).collect();
    let mut decisions = vec![0.0; rows.len() * pairs.len()];
    let samples = || 0..rows.len() as u32;
    let label = |sample: u32| usize::from(labels[sample as usize]);
    let is_in = |sample, (first, second)| label(sample) == first || label(sample) == second;
    for first in (0..=folds.iter().copied().max().unwrap_or(0)).step_by(LANES) {
        let lane = |fold: &u8| fold.checked_sub(first).unwrap_or(u8::MAX);
        let lanes: Vec<u8> = folds.iter().map(lane).collect();
        let mut has_lost = vec![false; rows.len()];
        let mut solved = Vec::new();
        for (column, &pair) in pairs.iter().enumerate() {
            let problem = Problem {
                kernel: &kernel,
                samples: samples().filter(|&sample| is_in(sample, pair)).collect(),
                labels,
                classes: pair,
                params: *params,
                report: Box::new(|_| Ok(())),
            };
            solved.push(Folds::solve(problem, &lanes)?);
            for (sample, value) in solved[column].held_out() {
                decisions[sample as usize * pairs.len() + column] = value;
                has_lost[sample as usize] |= (value > 0.0) != (label(sample) == pair.0);
            }
        }
        // A class that wins all of its own pairs wins the vote, whatever the other pairs say.
        let undecided: Vec<u32> = samples().filter(|&s| has_lost[s as usize]).collect();
        for (column, (&pair, solved)) in pairs.iter().zip(&solved).enumerate() {
            let mut others = undecided.clone();
            others.retain(|&sample| !is_in(sample, pair));
            for (&sample, values) in others.iter().zip(solved.decide(&others)) {
                let sample = sample as usize;
                decisions[sample * pairs.len() + column] = values[usize::from(lanes[sample])];
            }
        }
    }
    let votes = decisions.chunks(pairs.len()).map(|row| vote(row, classes));
    Ok(votes.map(|class| class as u8).collect())
}

fn check_folds(labels: &[u8], classes: usize, folds: &[u8]) -> Result<(), Error> {
    require!(
        folds.len() == labels.len(),
        Input,
        "there are {} fold numbers for {} rows",
        folds.len(),
        labels.len()
    );
    for class in 0..classes as u8 {
        let own = labels
            .iter()
            .zip(folds)
            .filter(|(label, _)| **label == class);
        let mut own = own.map(|(_, fold)| fold);
        let first = own.next();
        require!(
            own.any(|fold| Some(fold) != first),
            Input,
            "all rows of class {class} are in one fold"
        );
    }
    Ok(())
}
