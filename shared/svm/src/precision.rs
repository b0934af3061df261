//! Chooses the kernel's precision.

use crate::error::require;
use crate::solver::STOP_SHARE;
use crate::{Error, Params};
use simd::{Isa, Kernel, Precision, Rows, TILE};

/// The largest error in a sum of terms near 1, per root of their number.
const SINGLE_NOISE: f64 = 5e-7;
const DOUBLE_NOISE: f64 = 1e-14;

/// A decision value sums terms as large as C that mostly cancel, so their rounding errors, not
/// their sum, can decide the gap. Single precision is used only where those errors stay below
/// the room that the solver leaves under the tolerance.
pub(crate) fn kernel<'a>(isa: Isa, rows: &Rows<'a>, params: &Params) -> Result<Kernel<'a>, Error> {
    let mut kernel = Kernel::new(isa, *rows, params.gamma, Precision::Single);
    let rows = rows.len();
    let count = rows.min(TILE);
    let spread: Vec<u32> = (0..count).map(|at| (at * rows / count) as u32).collect();
    let mut values = Vec::new();
    let stride = kernel.matrix(&spread, &mut values);
    let squares = (0..count).flat_map(|row| &values[row * stride..][..row]);
    let squares: f64 = squares.map(|&value| f64::from(value * value)).sum();
    let mean_square = squares / (count * (count - 1) / 2) as f64;
    // A few near neighbours matter even where nearly all kernel values vanish.
    let terms = params.c * (rows as f64 * mean_square + 16.0).sqrt();
    let room = (1.0 - STOP_SHARE) * params.tolerance;
    require!(
        DOUBLE_NOISE * terms <= room,
        Input,
        "with C = {:e} on {rows} rows, rounding errors exceed the tolerance of {:e}; lower C or raise the tolerance",
        params.c,
        params.tolerance
    );
    if SINGLE_NOISE * terms > room {
        kernel.precision = Precision::Double;
    }
    Ok(kernel)
}
