//! Rows that seem settled go on a shelf, where their residuals grow stale. When a shelf comes
//! back it receives only the net changes since, however often a coefficient moved meanwhile.

use super::dual::Freedom;
use super::group::Shelf;
use super::state::Solver;
use crate::Error;

/// Shelved rows are packed this many at a time, which bounds memory and the wait for a cancel.
const PIECE: usize = 8192;

impl Solver<'_> {
    /// Sets aside the rows that are pressed against a bound, if there are enough to be worth
    /// packing the others again.
    pub(super) fn shelve(&mut self, gap: f64) -> bool {
        if gap > 0.85 * self.shelved_at || self.active.len() <= 256 {
            return false;
        }
        self.shelved_at = gap;
        let reach = 0.45 * gap + 0.02;
        let is_settled = |(freedom, residual): (&Freedom, &f64)| {
            (!freedom.can_rise() & (residual - self.centre > reach))
                | (!freedom.can_fall() & (self.centre - residual > reach))
        };
        let rows = self.freedoms.iter().zip(&self.active.residuals);
        let marks: Vec<bool> = rows.map(is_settled).collect();
        if 20 * marks.iter().filter(|&&marked| marked).count() < marks.len() {
            return false;
        }
        let group = self.active.split_off(&marks);
        self.shelves.push(Shelf {
            group,
            since: self.dual.now(),
            work: self.work,
        });
        self.freedoms = self.dual.freedoms(&self.active.rows);
        self.last_free.clear();
        self.panel = None;
        true
    }

    /// On a hard problem a shelved row may soon be a violator again, and solving without it is
    /// wasted. So all shelves come back whenever that costs little beside the work since.
    pub(super) fn shelves_are_overdue(&self) -> bool {
        self.shelves.first().is_some_and(|oldest| {
            let rows = self.problem.samples.len();
            let changes = self.dual.entries_since(oldest.since).min(rows) + 1000;
            self.work - oldest.work > 4.0 * (rows - self.active.len()) as f64 * changes as f64
        })
    }

    /// Brings the newest shelf up to date and makes its rows active. Its rows are the nearest
    /// to the margin, so mistakes are mended before the larger, older shelves are paid for.
    pub(super) fn recall(&mut self) -> Result<(), Error> {
        let Some(Shelf {
            mut group, since, ..
        }) = self.shelves.pop()
        else {
            return Ok(());
        };
        self.panel = None;
        let (columns, weights) = self.columns(&self.dual.changes_since(since));
        for (rows, residuals) in group
            .rows
            .chunks(PIECE)
            .zip(group.residuals.chunks_mut(PIECE))
        {
            let residuals = residuals.as_chunks_mut().0;
            self.problem
                .kernel
                .accumulate(&self.pack(rows), &columns, &weights, residuals);
            self.count_work(rows.len() * weights.len())?;
        }
        self.freedoms.extend(self.dual.freedoms(&group.rows));
        self.active.append(group);
        if self.shelves.is_empty() {
            self.dual.forget();
        }
        self.shelved_at = f64::INFINITY;
        Ok(())
    }
}
