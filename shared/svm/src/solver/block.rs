//! Second-order SMO (Fan, Chen and Lin 2005) on a block of rows whose kernel matrix is in cache.
//!
//! Plain Rust that the compiler vectorises. Its only reductions are integer maxima, so the
//! vector width cannot change the result.

/// A choice among rows is the maximum of keys whose low bits hold the row.
const INDEX_BITS: u32 = 11;
const INDEX_MASK: i32 = (1 << INDEX_BITS) - 1;
pub(super) const MAX_BLOCK: usize = 1 << INDEX_BITS;

/// Stands for the curvature between equal rows, which is 0.
const FLAT: f32 = 1e-7;

/// A block's rows. `matrix` has the stride of `residuals`, which is padded to whole tiles.
pub(super) struct Block<'a> {
    pub matrix: &'a [f32],
    /// Centred on the middle of the gap, so that single precision resolves it.
    pub residuals: Vec<f32>,
    pub coefficients: Vec<f64>,
    pub bounds: Vec<(f64, f64)>,
}

/// Orders as `value` does, down to its last bits; then the lower row wins.
#[inline(always)]
fn key(value: f32, row: i32) -> i32 {
    let bits = value.to_bits() as i32;
    let ordered = bits ^ ((bits >> 31) & i32::MAX);
    (ordered | INDEX_MASK) ^ row
}

#[inline(always)]
fn row_of(key: i32) -> usize {
    (!key & INDEX_MASK) as usize
}

impl Block<'_> {
    /// Takes up to `steps` steps, until the block's gap is below `target`.
    #[inline(always)]
    pub fn solve(&mut self, target: f32, steps: usize) {
        let size = self.residuals.len();
        let residuals = &mut self.residuals[..];
        // 0 where a coefficient can move that way, and infinite where it cannot.
        let mut no_rise = vec![f32::INFINITY; size];
        let mut no_fall = vec![f32::INFINITY; size];
        let barriers = |coefficient: f64, (low, high): (f64, f64)| {
            let barrier = |open| if open { 0.0 } else { f32::INFINITY };
            (barrier(coefficient < high), barrier(coefficient > low))
        };
        for (row, &coefficient) in self.coefficients.iter().enumerate() {
            (no_rise[row], no_fall[row]) = barriers(coefficient, self.bounds[row]);
        }
        let column = |row: usize| &self.matrix[row * size..][..size];

        let (mut rising, mut falling, mut step) = (0, 0, 0.0);
        for _ in 0..steps {
            // Apply the last step and find the two ends of the gap, in one pass.
            let (mut highest, mut lowest) = (i32::MIN, i32::MIN);
            let (rose, fell) = (column(rising), column(falling));
            for row in 0..size {
                let residual = residuals[row] - step as f32 * (rose[row] - fell[row]);
                residuals[row] = residual;
                highest = highest.max(key(residual - no_rise[row], row as i32));
                lowest = lowest.max(key(-residual - no_fall[row], row as i32));
            }
            rising = row_of(highest);
            let top = residuals[rising] - no_rise[rising];
            if top - (residuals[row_of(lowest)] + no_fall[row_of(lowest)]) <= target {
                return;
            }

            let near = column(rising);
            let mut best = i32::MIN;
            for row in 0..size {
                let slope = top - residuals[row] - no_fall[row];
                let gain = slope * slope.abs() / (1.0 - near[row] + FLAT).abs();
                best = best.max(key(gain, row as i32));
            }
            falling = row_of(best);

            let curvature = 2.0 * f64::from((1.0 - near[falling] + FLAT).abs());
            let headroom = self.bounds[rising].1 - self.coefficients[rising];
            let footroom = self.coefficients[falling] - self.bounds[falling].0;
            let ideal = f64::from(top - residuals[falling]) / curvature;
            step = ideal.min(headroom).min(footroom);
            // A coefficient that reaches its bound is set to it, free of rounding.
            self.coefficients[rising] = if step == headroom {
                self.bounds[rising].1
            } else {
                self.coefficients[rising] + step
            };
            self.coefficients[falling] = if step == footroom {
                self.bounds[falling].0
            } else {
                self.coefficients[falling] - step
            };
            for row in [rising, falling] {
                (no_rise[row], no_fall[row]) = barriers(self.coefficients[row], self.bounds[row]);
            }
        }
    }
}
