//! Times this machine's kernel.

use std::time::{Duration, Instant};

use crate::{Isa, Rows};
use simd::{Kernel, Precision};

/// Features in the rows that are timed, as in the paper's subspaces.
pub const TIMED_WIDTH: usize = 160;
/// Quantiles of the values in protein profiles. AVX2 is a few percent slower on larger values.
const PROFILE: [u8; 16] = [0, 1, 2, 2, 6, 6, 15, 15, 34, 34, 34, 64, 93, 93, 112, 126];

/// The best rate of `work`, which returns how much it did, over at least `period`.
fn best_rate(period: Duration, mut work: impl FnMut() -> usize) -> f64 {
    let began = Instant::now();
    let mut best = 0.0;
    loop {
        let start = Instant::now();
        best = (work() as f64 / start.elapsed().as_secs_f64().max(1e-6)).max(best);
        if began.elapsed() >= period {
            return best;
        }
    }
}

/// Kernel values a second of the fused loop, on the current rayon pool. Up to 256 rows run on
/// the calling thread alone.
pub fn fused_loop_rate(isa: Isa, rows: usize, columns: usize, period: Duration) -> f64 {
    let count = rows.max(columns).max(TIMED_WIDTH);
    let values: Vec<u8> = (0..(count + TIMED_WIDTH) as u64)
        .map(|at| PROFILE[((at * at).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 60) as usize])
        .collect();
    let counting: Vec<usize> = (0..count).collect();
    let view = Rows::new(&values, &counting, &counting[..TIMED_WIDTH]).expect("rows fit the table");
    let kernel = Kernel::new(isa, view, 0.065, Precision::Single);
    let samples: Vec<u32> = (0..count as u32).collect();
    let panels = (
        kernel.pack(&samples[..rows]),
        kernel.pack(&samples[..columns]),
    );
    let (weights, mut totals) = (vec![[1.0]; columns], vec![[0.0]; rows]);
    best_rate(period, || {
        kernel.accumulate(&panels.0, &panels.1, &weights, &mut totals);
        rows * columns
    })
}

/// The kernel values a second that one core's dot-product instructions alone would allow.
pub fn dot_product_peak(isa: Isa, period: Duration) -> f64 {
    best_rate(period, || isa.multiply_bytes(1 << 20)) / TIMED_WIDTH as f64
}
