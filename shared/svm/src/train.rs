//! One-vs-one training: checks the input, then solves the pairs side by side.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::classifier::class_pairs;
use crate::error::require;
use crate::kernel::{Isa, Kernel, Precision, TILE};
use crate::solver::{self, Problem};
use crate::{Classifier, Error, Pair, Rows};

pub(crate) const MAX_CLASSES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Params {
    pub c: f64,
    /// The kernel is `exp(-gamma * |x - z|^2)`, with 7-bit values read as fractions of 127.
    pub gamma: f64,
    /// The largest gap, over all rows, that counts as solved.
    pub tolerance: f64,
}

impl Params {
    pub fn check(&self) -> Result<(), Error> {
        for (name, value, low, high) in [
            ("C", self.c, 1e-9, 1e9),
            ("gamma", self.gamma, 1e-12, 1e9),
            ("the tolerance", self.tolerance, 1e-8, 1.0),
        ] {
            require!(
                (low..=high).contains(&value),
                Input,
                "{name} is {value}; it must be between {low:e} and {high:e}"
            );
        }
        Ok(())
    }
}

/// Watches a training. It is called from the pool's threads, many times a second.
pub trait Monitor: Sync {
    /// A rough share of the work that is done; it never falls.
    fn progress(&self, _fraction: f64) {}

    fn cancelled(&self) -> bool {
        false
    }
}

impl Monitor for () {}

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
    let mut kernel = Kernel::new(isa, *rows, params.gamma, Precision::Single);
    kernel.precision = precision_needed(&kernel, rows.len(), params);

    let cost = |(first, second): (usize, usize)| ((counts[first] + counts[second]) as f64).powi(2);
    let total_cost: f64 = class_pairs(classes).map(cost).sum();
    let done = Mutex::new(0.0);
    let solve = |classes: (usize, usize)| {
        let in_pair = |label: u8| [classes.0, classes.1].contains(&label.into());
        let problem = Problem {
            kernel: &kernel,
            samples: (0..rows.len() as u32)
                .filter(|&row| in_pair(labels[row as usize]))
                .collect(),
            labels,
            classes,
            params: *params,
            report: &|share| {
                if let Ok(mut done) = done.lock() {
                    *done += share * cost(classes) / total_cost;
                    monitor.progress(done.min(1.0));
                }
                if monitor.cancelled() {
                    Err(Error::Cancelled)
                } else {
                    Ok(())
                }
            },
        };
        solver::solve(problem)
    };
    // While one pair is in a serial step, the other pairs keep the threads busy.
    let pairs: Vec<_> = class_pairs(classes).collect();
    let pairs: Result<Vec<Pair>, Error> =
        pairs.into_par_iter().with_max_len(1).map(solve).collect();
    Ok(Classifier {
        params: *params,
        precision: kernel.precision,
        classes,
        samples: rows.len(),
        pairs: pairs?,
    })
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

/// A decision value sums terms as large as C that mostly cancel, so their rounding errors, not
/// their sum, can decide the gap. Single precision is used only where those errors stay below
/// the room that the solver leaves under the tolerance.
fn precision_needed(kernel: &Kernel, rows: usize, params: &Params) -> Precision {
    /// The largest error in a sum of single-precision terms, per root of their number.
    const NOISE: f64 = 5e-7;
    let count = rows.min(TILE);
    let spread: Vec<u32> = (0..count).map(|at| (at * rows / count) as u32).collect();
    let mut values = Vec::new();
    let stride = kernel.matrix(&spread, &mut values);
    let squares = (0..count).flat_map(|row| &values[row * stride..][..row]);
    let squares: f64 = squares.map(|&value| f64::from(value * value)).sum();
    let mean_square = squares / (count * (count - 1) / 2) as f64;
    // A few near neighbours matter even where nearly all kernel values vanish.
    let error = NOISE * params.c * (rows as f64 * mean_square + 16.0).sqrt();
    if error <= (1.0 - solver::STOP_SHARE) * params.tolerance {
        Precision::Single
    } else {
        Precision::Double
    }
}
