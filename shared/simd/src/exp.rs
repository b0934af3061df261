//! `exp(-gamma * distance)` by fixed polynomials, so that every processor gives the same bits.

use std::f64::consts::{LN_2, LOG2_E};

use super::vector::Vector;

/// Values below 2 to the minus this are raised to it, far from the slow subnormal numbers.
const SMALLEST_POWER: f64 = 60.0;

/// The minimax polynomial for `2^f` on -1/2..1/2 that is exact at 0, highest power first.
/// Its relative error is 1.1e-7.
#[allow(clippy::approx_constant, reason = "fitted, and not quite ln 2")]
const SINGLE: [f32; 6] = [
    0.001_326_472_7,
    0.009_671_513,
    0.055_507_336,
    0.240_222_42,
    0.693_147,
    1.0,
];

/// Taylor's series for `2^f`, highest power first. Its relative error is 1e-14.
const DOUBLE: [f64; 12] = {
    let mut terms = [1.0; 12];
    let mut power = 1;
    while power < 12 {
        terms[11 - power] = terms[12 - power] * LN_2 / power as f64;
        power += 1;
    }
    terms
};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Exp {
    /// The power of two that a unit of distance adds; negative.
    slope: f64,
    farthest: f32,
}

impl Exp {
    pub fn new(gamma: f64) -> Self {
        let slope = -gamma * LOG2_E;
        let farthest = (SMALLEST_POWER / -slope) as f32;
        Self { slope, farthest }
    }

    #[inline(always)]
    pub unsafe fn single<V: Vector>(self, distances: V) -> V {
        // Adding this rounds to an integer, which the sum's low bits then hold.
        const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
        unsafe {
            let slope = V::splat((self.slope as f32).to_bits());
            let rounder = V::splat(ROUNDER.to_bits());
            // Floats that are not negative order as their bits do.
            let distances = distances.min_ints(V::splat(self.farthest.to_bits()));
            let whole = distances.mul_add(slope, rounder);
            let fraction = distances.mul_add(slope, rounder.sub_floats(whole));
            let mut value = V::splat(SINGLE[0].to_bits());
            for term in &SINGLE[1..] {
                value = value.mul_add(fraction, V::splat(term.to_bits()));
            }
            value.add_ints(whole.shift_to_exponent())
        }
    }

    /// The same steps in double precision, left for the compiler to vectorise.
    #[inline(always)]
    pub fn double(self, distance: f32) -> f64 {
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        let distance = f64::from(f32::from_bits(
            distance.to_bits().min(self.farthest.to_bits()),
        ));
        let whole = distance.mul_add(self.slope, ROUNDER);
        let fraction = distance.mul_add(self.slope, ROUNDER - whole);
        let mut value = DOUBLE[0];
        for &term in &DOUBLE[1..] {
            value = value.mul_add(fraction, term);
        }
        f64::from_bits(value.to_bits().wrapping_add(whole.to_bits() << 52))
    }
}
