//! What a training will cost, before it starts.

use std::time::Duration;

use crate::Isa;
use crate::speed::{TIMED_WIDTH, fused_loop_rate};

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

/// Of one kernel value between rows of this width.
pub fn kernel_work(width: usize) -> f64 {
    width as f64 + EXP_COST
}

/// For two classes with this many rows together. Fitted to trainings on protein profiles, and
/// raised to cover the time outside the kernel.
pub(crate) fn expected_kernel_values(rows: f64) -> f64 {
    rows * (0.7 * rows + 35.0 * rows.sqrt() + 5000.0)
}

pub fn estimate(rows: usize, width: usize, classes: usize) -> Estimate {
    let rows = rows as f64;
    let pairs = (classes * classes.saturating_sub(1) / 2) as f64;
    let pair_rows = 2.0 * rows / classes.max(2) as f64;
    let values = pairs * expected_kernel_values(pair_rows);
    Estimate {
        work: values * kernel_work(width),
        bytes: (16e6 + 4e4 * rows.sqrt() + rows * (0.8 * width as f64 + 170.0)) as u64,
    }
}

/// The work that one core of this machine does in a second, timed over a few milliseconds.
pub fn work_per_second() -> f64 {
    // A bad PSRSM_ISA is reported by the training itself.
    let isa = Isa::current().unwrap_or_else(|_| Isa::fastest());
    fused_loop_rate(isa, 256, 256, Duration::from_millis(2)) * kernel_work(TIMED_WIDTH)
}
