//! A cheap check of a classifier that somebody else trained.

use crate::error::require;
use crate::train::check_labels;
use crate::{Classifier, Error, Rows};

/// Rows whose optimality conditions are recomputed: one tile, about 0.1% of a large training.
const SPOTS: usize = 32;

impl Classifier {
    /// Checks the gap, every coefficient's sign, their balance, and the optimality conditions on
    /// a few rows. A classifier of other rows, labels or features fails it.
    pub fn spot_check(&self, rows: &Rows, labels: &[u8]) -> Result<(), Error> {
        check_labels(rows, labels, self.classes)?;
        let (c, tolerance) = (self.params.c, self.params.tolerance);
        require!(
            self.gap() <= tolerance,
            Damaged,
            "its gap is {}",
            self.gap()
        );

        // Free support vectors lie on the margin, which makes them the sharpest test.
        let mut spots: Vec<u32> = Vec::new();
        for pair in &self.pairs {
            let free = pair.coefficients().filter(|(_, value)| value.abs() < c);
            spots.extend(free.take(4).map(|(row, _)| row as u32));
        }
        let others = SPOTS.saturating_sub(spots.len());
        spots.extend((0..others).map(|spot| (spot * rows.len() / others) as u32));
        let decisions = self.decide_some(rows, rows, &spots)?;

        for (pair, decisions) in self.pairs.iter().zip(decisions.columns()) {
            let (first, second) = pair.classes;
            let misplaced = pair.coefficients().any(|(row, value)| {
                usize::from(labels[row]) != [second, first][usize::from(value > 0.0)]
            });
            require!(
                !misplaced,
                Damaged,
                "a coefficient contradicts its row's label"
            );
            let sum: f64 = pair.coefficients.iter().sum();
            let slack = 1e-6 * c * (pair.rows.len() as f64).sqrt();
            require!(
                sum.abs() <= slack,
                Damaged,
                "its coefficients sum to {sum}, not 0"
            );
            for (&row, &decision) in spots.iter().zip(decisions) {
                let margin = match usize::from(labels[row as usize]) {
                    class if class == first => decision,
                    class if class == second => -decision,
                    _ => continue,
                };
                let size = pair.coefficient(row).abs();
                require!(
                    (size == c || margin >= 1.0 - 3.0 * tolerance)
                        && (size == 0.0 || margin <= 1.0 + 3.0 * tolerance),
                    Damaged,
                    "row {row} has coefficient {size} and margin {margin}, which is not optimal"
                );
            }
        }
        Ok(())
    }
}
