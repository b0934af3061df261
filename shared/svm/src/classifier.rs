use crate::error::require;
use crate::{Error, Params, Rows};
use simd::{Isa, Kernel, Precision};

/// A trained one-vs-one classifier. It names its support vectors by row and holds no features.
#[derive(Debug, Clone, PartialEq)]
pub struct Classifier {
    pub(crate) params: Params,
    pub(crate) precision: Precision,
    pub(crate) classes: usize,
    pub(crate) samples: usize,
    pub(crate) pairs: Vec<Pair>,
}

/// The solution for two classes. Its decision value is
/// `sum(coefficient * K(row, x)) - rho`, positive for the first class.
#[derive(Debug, Clone, PartialEq)]
pub struct Pair {
    pub(crate) classes: (usize, usize),
    pub(crate) rho: f64,
    pub(crate) gap: f64,
    pub(crate) objective: f64,
    /// Ascending.
    pub(crate) rows: Vec<u32>,
    pub(crate) coefficients: Vec<f64>,
}

impl Pair {
    pub fn classes(&self) -> (usize, usize) {
        self.classes
    }

    pub fn rho(&self) -> f64 {
        self.rho
    }

    /// The largest violation of the optimality conditions, over all rows of the two classes.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// The dual objective, with LIBSVM's sign.
    pub fn objective(&self) -> f64 {
        self.objective
    }

    /// Each support vector's row and signed coefficient, in row order.
    pub fn coefficients(&self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let rows = self.rows.iter().map(|&row| row as usize);
        rows.zip(self.coefficients.iter().copied())
    }

    pub(crate) fn coefficient(&self, row: u32) -> f64 {
        self.rows
            .binary_search(&row)
            .map_or(0.0, |at| self.coefficients[at])
    }
}

impl Classifier {
    pub fn params(&self) -> Params {
        self.params
    }

    /// In the order 0v1, 0v2, ..., 1v2, ...
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The largest gap of any pair.
    pub fn gap(&self) -> f64 {
        self.pairs.iter().map(Pair::gap).fold(0.0, f64::max)
    }

    /// How many rows are a support vector of some pair.
    pub fn support_vectors(&self) -> usize {
        let mut supports = vec![false; self.samples];
        for &row in self.pairs.iter().flat_map(|pair| &pair.rows) {
            supports[row as usize] = true;
        }
        supports.into_iter().filter(|&supports| supports).count()
    }

    /// The same classifier over a table of `samples` rows, where `new_row` says where each support
    /// vector went. Decisions keep their bits if each class's support vectors keep their order.
    pub fn renumbered(&self, samples: usize, new_row: impl Fn(usize) -> usize) -> Self {
        let mut renumbered = self.clone();
        renumbered.samples = samples;
        for pair in &mut renumbered.pairs {
            let moved = |(row, value)| (new_row(row) as u32, value);
            let mut supports: Vec<_> = pair.coefficients().map(moved).collect();
            supports.sort_by_key(|&(row, _)| row);
            (pair.rows, pair.coefficients) = supports.into_iter().unzip();
        }
        renumbered
    }

    /// The kernel over `training`, which must be the rows that this was trained on.
    pub(crate) fn kernel<'a>(&self, training: &Rows<'a>) -> Result<Kernel<'a>, Error> {
        require!(
            training.len() == self.samples,
            Input,
            "the classifier was trained on {} rows, not {}",
            self.samples,
            training.len()
        );
        Ok(Kernel::new(
            Isa::current()?,
            *training,
            self.params.gamma,
            self.precision,
        ))
    }
}

pub(crate) fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// The class that wins the most pairs, given one row's decision values; the lowest on a tie.
pub fn vote(decisions: &[f64], classes: usize) -> usize {
    let wins = |class: &usize| {
        class_pairs(classes)
            .zip(decisions)
            .filter(|&((first, second), &value)| *class == if value > 0.0 { first } else { second })
            .count()
    };
    (0..classes).rev().max_by_key(wins).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_majority_wins_and_ties_go_to_the_lowest_class() {
        assert_eq!(vote(&[-1.0, 1.0, 1.0], 3), 1);
        assert_eq!(vote(&[1.0, -1.0, -1.0], 3), 2);
        assert_eq!(vote(&[-1.0, 1.0, -1.0], 3), 0);
        assert_eq!(vote(&[0.0], 2), 1);
    }
}
