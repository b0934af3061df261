//! Second-order SMO (Fan, Chen and Lin 2005) on a block of rows whose kernel matrix is in cache.

use super::key;

pub(super) const MAX_BLOCK: usize = key::INDICES;

/// Added to half the curvature between two rows, which is 0 where they are equal.
const FLAT: f32 = 1e-7;

pub(super) struct Block<'a> {
    /// Its stride is the length of `residuals`, which is padded to whole tiles.
    matrix: &'a [f32],
    residuals: Vec<f32>,
    pub coefficients: Vec<f64>,
    bounds: Vec<(f64, f64)>,
    /// 0 where a coefficient can move that way, and infinite where it cannot.
    no_rise: Vec<f32>,
    no_fall: Vec<f32>,
    moved: Vec<bool>,
}

/// When to stop taking steps.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stop {
    pub gap: f64,
    /// Never move more rows than this.
    pub moved: usize,
    pub steps: usize,
}

impl<'a> Block<'a> {
    /// `rows` gives each row's residual, coefficient and bounds. The residuals should be centred
    /// on the middle of the gap, so that single precision resolves it.
    pub fn new(
        matrix: &'a [f32],
        stride: usize,
        rows: impl Iterator<Item = (f64, f64, (f64, f64))>,
    ) -> Self {
        let (mut residuals, mut coefficients) = (vec![0.0; stride], vec![0.0; stride]);
        let mut bounds = vec![(0.0, 0.0); stride];
        let slots = residuals.iter_mut().zip(&mut coefficients).zip(&mut bounds);
        let mut count = 0;
        for (((residual, coefficient), bounds), row) in slots.zip(rows) {
            (*residual, *coefficient, *bounds) = (row.0 as f32, row.1, row.2);
            count += 1;
        }
        let rows = || coefficients.iter().zip(&bounds);
        let no_rise = rows()
            .map(|(&value, (_, high))| barrier(value < *high))
            .collect();
        let no_fall = rows()
            .map(|(&value, (low, _))| barrier(value > *low))
            .collect();
        coefficients.truncate(count);
        Self {
            matrix,
            residuals,
            coefficients,
            bounds,
            no_rise,
            no_fall,
            moved: vec![false; stride],
        }
    }

    #[inline(always)]
    fn set(&mut self, row: usize, coefficient: f64) {
        let (low, high) = self.bounds[row];
        self.coefficients[row] = coefficient.max(low).min(high);
        self.no_rise[row] = barrier(coefficient < high);
        self.no_fall[row] = barrier(coefficient > low);
    }

    /// Holds still every row that has not moved yet.
    pub fn freeze_unmoved(&mut self) {
        for (row, &moved) in self.moved.iter().enumerate() {
            self.no_rise[row] += barrier(moved);
            self.no_fall[row] += barrier(moved);
        }
    }

    /// Returns the number of steps that it took.
    #[inline(always)]
    pub fn solve(&mut self, stop: Stop) -> usize {
        let size = self.residuals.len();
        let column = |row: usize| &self.matrix[row * size..][..size];
        let mut moved = 0;
        let (mut rising, mut falling, mut step) = (0, 0, 0.0);
        for steps in 0..=stop.steps {
            let last = (column(rising), column(falling), step as f32);
            let (highest, lowest) = apply(last, &mut self.residuals, &self.no_rise, &self.no_fall);
            rising = highest;
            let top = self.residuals[rising] - self.no_rise[rising];
            let bottom = self.residuals[lowest] + self.no_fall[lowest];
            if f64::from(top - bottom) <= stop.gap || steps == stop.steps {
                return steps;
            }
            let near = column(rising);
            falling = best_partner(top, near, &self.residuals, &self.no_fall);
            moved += usize::from(!self.moved[rising]) + usize::from(!self.moved[falling]);
            if moved > stop.moved {
                return steps;
            }

            let curvature = 2.0 * f64::from(half_curvature(near[falling]));
            let (high, low) = (self.bounds[rising].1, self.bounds[falling].0);
            let (up, down) = (self.coefficients[rising], self.coefficients[falling]);
            let ideal = f64::from(top - self.residuals[falling]) / curvature;
            step = ideal.min(high - up).min(down - low);
            // A coefficient that reaches its bound is set to it, free of rounding.
            self.set(rising, if step == high - up { high } else { up + step });
            self.set(falling, if step == down - low { low } else { down - step });
            (self.moved[rising], self.moved[falling]) = (true, true);
        }
        stop.steps
    }
}

#[inline(always)]
fn barrier(open: bool) -> f32 {
    f32::from_bits(f32::INFINITY.to_bits() * u32::from(!open))
}

#[inline(always)]
fn half_curvature(kernel: f32) -> f32 {
    (1.0 - kernel).abs() + FLAT
}

/// Applies a step and finds the rows at the two ends of the gap, in one pass.
#[inline(always)]
fn apply(
    (rose, fell, step): (&[f32], &[f32], f32),
    residuals: &mut [f32],
    no_rise: &[f32],
    no_fall: &[f32],
) -> (usize, usize) {
    let size = residuals.len();
    let (rose, fell, no_rise, no_fall) = (
        &rose[..size],
        &fell[..size],
        &no_rise[..size],
        &no_fall[..size],
    );
    let (mut highest, mut lowest) = (key::NONE, key::NONE);
    for row in 0..size {
        let residual = residuals[row] - step * (rose[row] - fell[row]);
        residuals[row] = residual;
        highest = highest.max(key::new(residual - no_rise[row], row as i32));
        lowest = lowest.max(key::new(-residual - no_fall[row], row as i32));
    }
    (key::index(highest), key::index(lowest))
}

/// The row whose fall, with the top row's rise, lowers the objective most.
#[inline(always)]
fn best_partner(top: f32, near: &[f32], residuals: &[f32], no_fall: &[f32]) -> usize {
    let size = residuals.len();
    let (near, no_fall) = (&near[..size], &no_fall[..size]);
    let mut best = key::NONE;
    for row in 0..size {
        let slope = top - residuals[row] - no_fall[row];
        let gain = slope * slope.abs() / half_curvature(near[row]);
        best = best.max(key::new(gain, row as i32));
    }
    key::index(best)
}
