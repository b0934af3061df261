//! One-vs-one training: checks the input, then solves the pairs side by side.

use std::sync::{Mutex, PoisonError};

use crate::classifier::class_pairs;
use crate::error::require;
use crate::estimate::expected_kernel_values;
use crate::solver::{Problem, Solver, take_turns};
use crate::{Classifier, Error, Params, Rows, precision};
use base::Monitor;
use simd::Isa;

pub(crate) const MAX_CLASSES: usize = 32;

/// Trains a classifier. Labels count from 0, and every class must occur.
pub fn train(
    rows: &Rows,
    labels: &[u8],
    classes: usize,
    params: &Params,
    monitor: &dyn Monitor,
) -> Result<Classifier, Error> {
    train_on(Isa::current()?, rows, labels, classes, params, monitor)
}

pub(crate) fn train_on(
    isa: Isa,
    rows: &Rows,
    labels: &[u8],
    classes: usize,
    params: &Params,
    monitor: &dyn Monitor,
) -> Result<Classifier, Error> {
    params.check()?;
    let counts = check_labels(rows, labels, classes)?;
    let kernel = precision::kernel(isa, rows, params)?;

    let all_expected: f64 = class_pairs(classes)
        .map(|pair| expected_work(&counts, pair))
        .sum();
    let (kernel, done) = (&kernel, &Mutex::new(0.0));
    let solvers = class_pairs(classes).map(|classes| {
        let expected = expected_work(&counts, classes);
        let mut reported = 0.0;
        let report = move |work: f64| {
            // Follows the expected work at first, and never reaches 1, however hard the problem.
            let share = work / expected;
            let share = if share < 0.8 {
                share
            } else {
                1.0 - 0.04 / (share - 0.6)
            };
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += (share - std::mem::replace(&mut reported, share)) * expected / all_expected;
            monitor.progress(*done);
            if monitor.cancelled() {
                Err(Error::Cancelled)
            } else {
                Ok(())
            }
        };
        let in_pair = |&row: &u32| [classes.0, classes.1].contains(&labels[row as usize].into());
        let solver = Solver::new(Problem {
            kernel,
            samples: (0..rows.len() as u32).filter(in_pair).collect(),
            labels,
            classes,
            params: *params,
            report: Box::new(report),
        });
        (solver, expected)
    });
    let pairs = take_turns(solvers.collect())?;
    monitor.progress(1.0);
    Ok(Classifier {
        params: *params,
        precision: kernel.precision,
        classes,
        samples: rows.len(),
        pairs,
    })
}

fn expected_work(counts: &[usize], (first, second): (usize, usize)) -> f64 {
    expected_kernel_values((counts[first] + counts[second]) as f64)
}

/// Returns the number of rows in each class.
pub(crate) fn check_labels(
    rows: &Rows,
    labels: &[u8],
    classes: usize,
) -> Result<Vec<usize>, Error> {
    require!(
        (2..=MAX_CLASSES).contains(&classes),
        Input,
        "there are {classes} classes; there must be between 2 and {MAX_CLASSES}"
    );
    require!(
        labels.len() == rows.len(),
        Input,
        "there are {} labels for {} rows",
        labels.len(),
        rows.len()
    );
    let mut counts = vec![0; 256];
    for &label in labels {
        counts[usize::from(label)] += 1;
    }
    for (class, &count) in counts.iter().enumerate() {
        require!(
            class >= classes || count > 0,
            Input,
            "no row has class {class}"
        );
        require!(
            class < classes || count == 0,
            Input,
            "label {class} is not among the {classes} classes"
        );
    }
    Ok(counts)
}
