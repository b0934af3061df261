//! The solver's main loop, and the solution that it ends with.

use super::pace::Pace;
use super::select::Gap;
use super::state::Solver;
use crate::{Error, Pair};
use simd::Precision;

impl Solver<'_> {
    /// Works until the problem is solved, or returns `None` once `work` has passed `pause`.
    /// Pauses do not change the result.
    pub fn advance(&mut self, pause: f64) -> Result<Option<Pair>, Error> {
        while self.work < pause {
            if self.shelves_are_overdue() {
                while !self.shelves.is_empty() {
                    self.recall()?;
                }
            }
            let pace = Pace::new(self.active.len(), self.stopping.passes);
            let violators = self.violators(&pace);
            let gap = violators.gap.width();
            if self.stopping.is_solved(gap) {
                if self.shelves.is_empty() {
                    return Ok(Some(self.solution()));
                }
                self.recall()?;
            } else if !self.shelve(gap) {
                let changed = self.round(&violators, &pace)?;
                // Rounds that move far fewer rows than they may are a sign of trouble too.
                self.stopping.count_moves(changed.max(pace.moved / 2));
                self.stopping.check(gap, changed == 0)?;
            }
        }
        // Waiting pairs give up their memory, unless it is too little to matter.
        self.panel.take_if(|_| self.active.len() > 50_000);
        Ok(None)
    }

    fn solution(&self) -> Pair {
        let mut gap = Gap {
            top: f64::NEG_INFINITY,
            bottom: f64::INFINITY,
        };
        let (mut objective, mut free, mut free_sum) = (0.0, 0.0, 0.0);
        for (&row, &residual) in self.active.rows.iter().zip(&self.active.residuals) {
            let freedom = self.dual.freedom(row);
            if freedom.can_rise() {
                gap.top = gap.top.max(residual);
            }
            if freedom.can_fall() {
                gap.bottom = gap.bottom.min(residual);
            }
            if freedom.is_free() {
                free += 1.0;
                free_sum += residual;
            }
            objective -= 0.5 * self.dual.coefficient(row) * (self.dual.sign(row) + residual);
        }
        let c = self.problem.params.c;
        // The kernel rounds weights to its precision, so more digits would only take up room.
        let rounded = |value: f64| match self.problem.kernel.precision {
            Precision::Single if value.abs() < c => f64::from(value as f32).clamp(-c, c),
            _ => value,
        };
        let (rows, coefficients) = (0..)
            .zip(&self.problem.samples)
            .map(|(row, &sample)| (sample, rounded(self.dual.coefficient(row))))
            .filter(|&(_, coefficient)| coefficient != 0.0)
            .unzip();
        Pair {
            classes: self.problem.classes,
            rho: -gap.bias(free_sum, free),
            gap: gap.width().max(0.0),
            objective,
            rows,
            coefficients,
        }
    }
}
