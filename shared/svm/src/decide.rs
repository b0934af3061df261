//! Decision values. A support vector's kernel value is computed once for two of its pairs.

use ndarray::Array2;
use rayon::prelude::*;

use crate::classifier::Classifier;
use crate::error::require;
use crate::{Error, Rows};
use simd::{Kernel, RowPanel};

/// Support vectors that are packed at a time, and so stay in cache.
const COLUMNS: usize = 2048;
/// Queries that are packed at a time.
const QUERIES: usize = 8192;

/// Support vectors of one class, with their coefficients in two of that class's pairs.
struct Strip {
    pairs: [usize; 2],
    rows: Vec<u32>,
    weights: Vec<[f64; 2]>,
}

impl Classifier {
    /// Decision values, a row per query and a column per pair. `training` is what the classifier
    /// was trained on. A query's values do not depend on the other queries.
    pub fn decide(&self, training: &Rows, queries: &Rows) -> Result<Array2<f64>, Error> {
        let all: Vec<u32> = (0..queries.len() as u32).collect();
        self.decide_some(training, queries, &all)
    }

    pub(crate) fn decide_some(
        &self,
        training: &Rows,
        queries: &Rows,
        which: &[u32],
    ) -> Result<Array2<f64>, Error> {
        require!(
            (queries.width(), queries.is_real()) == (training.width(), training.is_real()),
            Input,
            "the queries' features are not of the training rows' number and kind"
        );
        let kernel = self.kernel(training)?;
        let query_kernel = Kernel::new(kernel.isa, *queries, self.params.gamma, self.precision);
        let strips = self.strips();
        let pieces: Vec<_> = strips
            .iter()
            .flat_map(|strip| {
                let pieces = strip
                    .rows
                    .chunks(COLUMNS)
                    .zip(strip.weights.chunks(COLUMNS));
                pieces.map(|(rows, weights)| (strip.pairs, rows, weights))
            })
            .collect();

        let shape = (which.len(), self.pairs.len());
        let mut decisions = Array2::from_shape_fn(shape, |(_, pair)| -self.pairs[pair].rho);
        for (batch, samples) in which.chunks(QUERIES).enumerate() {
            let panel: RowPanel = query_kernel.pack(samples);
            // In waves, to bound memory; the sums are added in the pieces' order all the same.
            for wave in pieces.chunks(64) {
                let sums = wave
                    .par_iter()
                    .with_max_len(1)
                    .map(|&(pairs, rows, weights)| {
                        let mut sums = vec![[0.0; 2]; samples.len()];
                        kernel.accumulate(&panel, &kernel.pack(rows), weights, &mut sums);
                        (pairs, sums)
                    });
                for (pairs, sums) in sums.collect::<Vec<_>>() {
                    for (query, sum) in (batch * QUERIES..).zip(sums) {
                        decisions[(query, pairs[0])] += sum[0];
                        decisions[(query, pairs[1])] += sum[1];
                    }
                }
            }
        }
        Ok(decisions)
    }

    fn strips(&self) -> Vec<Strip> {
        let mut sides = Vec::new();
        for class in 0..self.classes {
            // The pairs that hold this class, and the sign of its coefficients in each.
            let signs = self.pairs.iter().enumerate().filter_map(|(index, pair)| {
                let (first, second) = pair.classes;
                (class == first || class == second).then_some((index, class == first))
            });
            let signs: Vec<_> = signs.collect();
            sides.extend(signs.chunks(2).map(<[_]>::to_vec));
        }
        sides.par_iter().map(|sides| self.strip(sides)).collect()
    }

    /// Merges one sign's support vectors of one or two pairs. Whether a row comes next is a coin
    /// toss, so this is written without branches.
    fn strip(&self, sides: &[(usize, bool)]) -> Strip {
        let [(left_rows, left), (right_rows, right)] = [0, 1].map(|side| {
            let Some(&(pair, positive)) = sides.get(side) else {
                return (vec![u32::MAX], vec![0.0]);
            };
            let pair = &self.pairs[pair];
            let mut rows = vec![0; pair.rows.len() + 1];
            let mut weights = vec![0.0; pair.rows.len() + 1];
            let mut kept = 0;
            for (&row, &weight) in pair.rows.iter().zip(&pair.coefficients) {
                (rows[kept], weights[kept]) = (row, weight);
                kept += usize::from((weight > 0.0) == positive);
            }
            rows[kept] = u32::MAX;
            rows.truncate(kept + 1);
            (rows, weights)
        });
        let most = left_rows.len() + right_rows.len();
        let mut strip = Strip {
            pairs: [sides[0].0, sides[sides.len() - 1].0],
            rows: Vec::with_capacity(most),
            weights: Vec::with_capacity(most),
        };
        let (mut i, mut j) = (0, 0);
        loop {
            let row = left_rows[i].min(right_rows[j]);
            if row == u32::MAX {
                return strip;
            }
            let has = [left_rows[i] == row, right_rows[j] == row];
            strip.rows.push(row);
            strip
                .weights
                .push([left[i] * f64::from(has[0]), right[j] * f64::from(has[1])]);
            i += usize::from(has[0]);
            j += usize::from(has[1]);
        }
    }
}
