//! When a problem counts as solved, and when the solver gives up.

use crate::Error;

/// The solver stops at this share of the tolerance. The rest is room for rounding errors.
pub(crate) const STOP_SHARE: f64 = 0.8;
/// The most steps of SMO for each row of a block that is solved to its end.
pub(super) const BLOCK_STEPS: usize = 100;

/// The solver gives up when the average row has moved this often. Protein profiles need 1 or 2
/// passes at C = 1, and under 100 at C = 10,000.
const MAX_PASSES: f64 = 5000.0;
/// Or after this many steps of SMO for each row, where C = 10,000 takes up to 2,000.
const MAX_STEPS: usize = 20_000;

pub(super) struct Stopping {
    tolerance: f64,
    rows: usize,
    most_steps: usize,
    /// How often the average row has moved.
    pub passes: f64,
    /// Steps of SMO inside blocks.
    pub steps: usize,
}

impl Stopping {
    /// For some problems that are solved in step, on the same rows.
    pub fn new(tolerance: f64, rows: usize, problems: usize) -> Self {
        Self {
            tolerance,
            rows,
            most_steps: problems * MAX_STEPS * rows.max(500),
            passes: 0.0,
            steps: 0,
        }
    }

    pub fn is_solved(&self, gap: f64) -> bool {
        gap <= STOP_SHARE * self.tolerance
    }

    /// No block is solved more closely than this.
    pub fn block_gap(&self) -> f64 {
        0.7 * (STOP_SHARE * self.tolerance)
    }

    pub fn count_moves(&mut self, rows: usize) {
        self.passes += rows as f64 / self.rows as f64;
    }

    /// An error if a problem that still has this gap is stuck, or has had its share of work.
    pub fn check(&self, gap: f64, is_stuck: bool) -> Result<(), Error> {
        if is_stuck || self.passes > MAX_PASSES || self.steps > self.most_steps {
            let tolerance = self.tolerance;
            return Err(Error::NotConverged { gap, tolerance });
        }
        Ok(())
    }
}
