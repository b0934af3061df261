//! The product of two ordinary matrices.

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use super::{GROUP, LANES, Lanes, Strided, add_products};
use crate::Isa;

/// Rows of the product that one thread takes at a time.
const ROWS: usize = 4 * GROUP;

/// As ndarray's `dot`, whose order of summing depends on the processor. It runs on the current
/// rayon pool, and is fastest when `left` is contiguous, whether transposed or not.
pub fn product(isa: Isa, left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let ((rows, inner), columns) = (left.dim(), right.ncols());
    assert_eq!(inner, right.nrows());
    let mut result = vec![0.0; rows * columns];
    if !result.is_empty() && inner > 0 {
        let right = right.as_standard_layout();
        let right = right.as_slice().expect("it is in standard layout");
        let panel = |first: usize| -> Vec<Lanes> {
            let pad = |row: &[f32]| Lanes::from_fn(|i| row.get(first + i).copied().unwrap_or(0.0));
            right.chunks(columns).map(pad).collect()
        };
        let panels: Vec<_> = (0..columns).step_by(LANES).map(panel).collect();
        let parts = result.par_chunks_mut(ROWS * columns).enumerate();
        parts.for_each(|(index, part)| fill(isa, left, index * ROWS, &panels, part, columns));
    }
    Array2::from_shape_vec((rows, columns), result).expect("it has that size")
}

/// Computes the rows from `first` that `part` holds.
fn fill(
    isa: Isa,
    left: ArrayView2<f32>,
    first: usize,
    panels: &[Vec<Lanes>],
    part: &mut [f32],
    columns: usize,
) {
    let (rows, inner) = (part.len() / columns, left.ncols());
    let mut padded;
    let (values, per_output, per_input) = match (left.to_slice(), left.reversed_axes().to_slice()) {
        (Some(values), _) if rows == ROWS => (&values[first * inner..], inner, 1),
        (_, Some(values)) if rows == ROWS => (&values[first..], 1, left.nrows()),
        _ => {
            padded = Array2::zeros((ROWS, inner));
            (padded.slice_mut(s![..rows, ..])).assign(&left.slice(s![first..first + rows, ..]));
            (padded.as_slice().expect("it is new"), inner, 1)
        }
    };
    let matrix = Strided {
        values,
        per_input,
        per_output,
    };
    for (index, panel) in panels.iter().enumerate() {
        let mut sums = [Lanes::default(); ROWS];
        add_products(isa, panel, matrix, &mut sums);
        for (row, sums) in part.chunks_mut(columns).zip(&sums) {
            (row[index * LANES..].iter_mut().zip(sums.0)).for_each(|(to, sum)| *to = sum);
        }
    }
}
