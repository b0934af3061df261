//! What happens to each token alone. Only operations that IEEE 754 defines to the bit are used.

use std::f32::consts::FRAC_1_SQRT_2;

use simd::Isa;
use simd::dense::Lanes;

use crate::Precision;
use crate::weights::Norm;

pub(crate) const EPSILON: f32 = 1e-5;

pub(crate) fn normalise(isa: Isa, norm: Norm, input: &[Lanes], output: &mut [Lanes]) {
    isa.vectorise(
        #[inline(always)]
        || {
            let (count, mut sum) = (input.len() as f32, Lanes::default());
            for x in input {
                sum = Lanes::from_fn(|i| sum[i] + x[i]);
            }
            let (mean, mut squares) = (Lanes::from_fn(|i| sum[i] / count), Lanes::default());
            for x in input {
                squares = Lanes::from_fn(|i| (x[i] - mean[i]).mul_add(x[i] - mean[i], squares[i]));
            }
            let scale = Lanes::from_fn(|i| 1.0 / (squares[i] / count + EPSILON).sqrt());
            let affine = norm.gains.iter().zip(norm.biases);
            for ((y, x), (&gain, &bias)) in output.iter_mut().zip(input).zip(affine) {
                *y = Lanes::from_fn(|i| ((x[i] - mean[i]) * scale[i]).mul_add(gain, bias));
            }
        },
    );
}

pub(crate) fn add(isa: Isa, sums: &mut [Lanes], terms: &[Lanes]) {
    isa.vectorise(
        #[inline(always)]
        || {
            let terms: &[f32] = bytemuck::cast_slice(terms);
            for (sum, term) in bytemuck::cast_slice_mut::<_, f32>(sums)
                .iter_mut()
                .zip(terms)
            {
                *sum += term;
            }
        },
    );
}

pub(crate) fn activate(isa: Isa, precision: Precision, input: &[Lanes], output: &mut [Lanes]) {
    let input: &[f32] = bytemuck::cast_slice(input);
    let pairs = bytemuck::cast_slice_mut(output).iter_mut().zip(input);
    isa.vectorise(
        #[inline(always)]
        || {
            if precision == Precision::Eight {
                for (y, &x) in pairs {
                    *y = rough_gelu(x);
                }
            } else {
                for (y, &x) in pairs {
                    *y = gelu(x);
                }
            }
        },
    );
}

/// Within 0.0002, far less than rounding to 8 bits costs. The normal distribution's tail is fitted
/// by a cubic to the power of 8.
#[inline(always)]
fn rough_gelu(x: f32) -> f32 {
    let distance = if x.abs() < 4.5 { x.abs() } else { 4.5 };
    let mut tail: f32 = 0.005_423_516;
    for term in [-0.040_855_194, -0.086_322_12, 0.916_112_1] {
        tail = tail.mul_add(distance, term);
    }
    for _ in 0..3 {
        tail *= tail;
    }
    tail.mul_add(-distance, if x > 0.0 { x } else { 0.0 })
}

/// By Abramowitz and Stegun's 7.1.28, in which `1 - erf` is a polynomial to the power of -16.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 6] = [
        2.765_672e-4,
        1.520_143e-4,
        9.270_527e-3,
        4.228_201e-2,
        7.052_308e-2,
        1.0,
    ];
    // Further out the tail is nothing, and would reach the slow subnormal numbers.
    let distance = if x.abs() < 7.0 { x.abs() } else { 7.0 };
    let mut power: f32 = 4.306_38e-5;
    for term in TERMS {
        power = power.mul_add(distance * FRAC_1_SQRT_2, term);
    }
    for _ in 0..4 {
        power *= power;
    }
    (if x > 0.0 { x } else { 0.0 }) - 0.5 * distance / power
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gelu_is_near_the_exact_one() {
        for x in (-2000..2000).map(|step| step as f32 / 100.0) {
            let exact = 0.5 * x * (1.0 + libm::erff(x * FRAC_1_SQRT_2));
            assert!((gelu(x) - exact).abs() < 2e-6, "{x}");
            assert!((rough_gelu(x) - exact).abs() < 2e-4, "{x}");
        }
    }
}
