//! One round: solve a block of violators, then update the residuals of all active rows.

use super::block::Block;
use super::pace::Pace;
use super::select::Violators;
use super::state::Solver;
use crate::Error;

impl Solver<'_> {
    pub(super) fn violators(&mut self, pace: &Pace) -> Violators {
        let groups = 2 * pace.block;
        let violators = self.problem.kernel.isa.vectorise(
            #[inline(always)]
            || Violators::find(&self.active.residuals, &self.freedoms, groups, self.centre),
        );
        if violators.gap.middle().is_finite() {
            self.centre = violators.gap.middle();
        }
        violators
    }

    /// Returns the number of coefficients that changed.
    pub(super) fn round(&mut self, violators: &Violators, pace: &Pace) -> Result<usize, Error> {
        let mut positions = std::mem::take(&mut self.last_free);
        positions.truncate(pace.kept);
        positions.extend(violators.block(pace.block - positions.len()));
        positions.sort_unstable();
        positions.dedup();
        let coefficients = self.solve_block(&positions, violators.gap.width(), pace);

        let mut changes = Vec::new();
        let mut free = Vec::new();
        for (&at, coefficient) in positions.iter().zip(coefficients) {
            let row = self.active.rows[at];
            let change = coefficient - self.dual.coefficient(row);
            if change != 0.0 {
                self.dual.set(row, coefficient);
                self.freedoms[at] = self.dual.freedom(row);
                changes.push((row, change));
            }
            if pace.kept > 0 && self.freedoms[at].is_free() {
                free.push((at, change.abs()));
            }
        }
        free.sort_by(|left, right| right.1.total_cmp(&left.1));
        self.last_free = free.into_iter().map(|(at, _)| at).collect();

        let (columns, weights) = self.columns(&changes);
        let panel = self
            .panel
            .take()
            .unwrap_or_else(|| self.pack(&self.active.rows));
        let residuals = self.active.residuals.as_chunks_mut().0;
        self.problem
            .kernel
            .accumulate(&panel, &columns, &weights, residuals);
        self.panel = Some(panel);
        self.count_work(self.active.len() * changes.len() + positions.len().pow(2))?;
        Ok(changes.len())
    }

    fn solve_block(&mut self, positions: &[usize], gap: f64, pace: &Pace) -> Vec<f64> {
        let kernel = self.problem.kernel;
        let samples = self.samples(positions.iter().map(|&at| self.active.rows[at]));
        let stride = kernel.matrix(&samples, &mut self.matrix);
        let rows = positions.iter().map(|&at| {
            let row = self.active.rows[at];
            let residual = pace.overshoot(self.active.residuals[at] - self.centre);
            (residual, self.dual.coefficient(row), self.dual.bounds(row))
        });
        let mut block = Block::new(&self.matrix, stride, rows);
        let [choose, settle] = pace.stops(gap, self.stopping.block_gap());
        self.stopping.steps += kernel.isa.vectorise(
            #[inline(always)]
            || {
                let steps = block.solve(choose);
                block.freeze_unmoved();
                steps + block.solve(settle)
            },
        );
        block.coefficients
    }
}
