//! What a training will cost, before it starts.

use std::time::{Duration, Instant};

use crate::kernel::{Kernel, Precision};
use crate::{Isa, Rows};

/// The cost of one training, for rows about as hard as protein profiles at C near 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// In the unit of [`work_per_second`].
    pub work: f64,
    /// Peak memory, beside the rows themselves.
    pub bytes: u64,
}

/// A kernel value costs its features, and as much again as this many for its exponential.
const EXP_COST: f64 = 60.0;

/// For two classes with this many rows together. Fitted to trainings on protein profiles, and
/// raised to cover the time outside the kernel.
pub(crate) fn expected_kernel_values(rows: f64) -> f64 {
    rows * (0.62 * rows + 35.0 * rows.sqrt() + 2000.0)
}

pub fn estimate(rows: usize, width: usize, classes: usize) -> Estimate {
    let (rows, width) = (rows as f64, width as f64);
    let pairs = (classes * classes.saturating_sub(1) / 2) as f64;
    let pair_rows = 2.0 * rows / classes.max(2) as f64;
    let values = pairs * expected_kernel_values(pair_rows);
    Estimate {
        work: values * (width + EXP_COST),
        bytes: (16e6 + rows * (2.0 * width + 150.0)) as u64,
    }
}

/// The work that one core of this machine does in a second, timed over a few milliseconds.
pub fn work_per_second() -> f64 {
    const ROWS: usize = 256;
    const WIDTH: usize = 160;
    let values: Vec<u8> = (0..ROWS + WIDTH).map(|at| (at * at % 127) as u8).collect();
    let counting: Vec<usize> = (0..ROWS).collect();
    let rows = Rows::new(&values, &counting, &counting[..WIDTH]).expect("the rows fit their table");
    // A bad PSRSM_ISA is reported by the training itself.
    let isa = Isa::current().unwrap_or_else(|_| Isa::fastest());
    let kernel = Kernel::new(isa, rows, 0.1, Precision::Single);
    let samples: Vec<u32> = (0..ROWS as u32).collect();
    let (rows, columns) = (kernel.pack(&samples), kernel.pack(&samples));
    let mut totals = [[0.0]; ROWS];
    let began = Instant::now();
    let mut best = Duration::MAX;
    while began.elapsed() < Duration::from_millis(2) || best == Duration::MAX {
        let start = Instant::now();
        // Small enough to be one piece, which runs on the calling thread.
        kernel.accumulate(&rows, &columns, &[[1.0]; ROWS], &mut totals);
        best = best.min(start.elapsed());
    }
    (ROWS * ROWS) as f64 * (WIDTH as f64 + EXP_COST) / best.as_secs_f64().max(1e-6)
}
