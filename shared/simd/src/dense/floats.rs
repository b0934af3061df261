//! Products and exponentials in single precision, for operands that are used too few times to be
//! worth rounding.

use super::pair::{load, store};
use super::shorts::larger;
use super::{GROUP, LANES, Lanes};
use crate::Isa;
use crate::exp::Exp;
use crate::vector::{Routine, Vector};

/// A matrix whose element for an input and an output is at
/// `input * per_input + output * per_output`.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub values: &'a [f32],
    pub per_input: usize,
    pub per_output: usize,
}

impl<'a> Strided<'a> {
    /// A tile as a matrix from its features to its samples from `lane` on.
    pub fn of(tile: &'a [Lanes], lane: usize) -> Self {
        Self {
            values: &bytemuck::cast_slice(tile)[lane..],
            per_input: LANES,
            per_output: 1,
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            per_input: self.per_output,
            per_output: self.per_input,
            ..self
        }
    }
}

/// Adds each input times its element of `matrix` to each output, of which there is a multiple of
/// [`GROUP`].
pub fn add_products(isa: Isa, inputs: &[Lanes], matrix: Strided, outputs: &mut [Lanes]) {
    assert!(outputs.len().is_multiple_of(GROUP));
    if let (Some(input), Some(output)) = (inputs.len().checked_sub(1), outputs.len().checked_sub(1))
    {
        let last = (input.saturating_mul(matrix.per_input))
            .saturating_add(output.saturating_mul(matrix.per_output));
        assert!(last < matrix.values.len());
        isa.run(Products {
            inputs,
            matrix,
            outputs,
        });
    }
}

struct Products<'a> {
    inputs: &'a [Lanes],
    matrix: Strided<'a>,
    outputs: &'a mut [Lanes],
}

impl Routine for Products<'_> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) {
        let matrix = self.matrix;
        let groups = self.outputs.as_chunks_mut::<COLUMNS>().0;
        for (group, outputs) in groups.iter_mut().enumerate() {
            for lane in (0..LANES).step_by(2 * V::LANES) {
                // SAFETY: `add_products` checked the matrix's last element.
                unsafe {
                    let mut sums = [[V::splat(0); 2]; COLUMNS];
                    for (halves, output) in sums.iter_mut().zip(&*outputs) {
                        *halves = load(output, lane);
                    }
                    let mut row = (matrix.values.as_ptr()).add(group * COLUMNS * matrix.per_output);
                    for input in self.inputs {
                        let x: [V; 2] = load(input, lane);
                        for (column, halves) in sums.iter_mut().enumerate() {
                            let z = V::splat((*row.add(column * matrix.per_output)).to_bits());
                            *halves = [x[0].mul_add(z, halves[0]), x[1].mul_add(z, halves[1])];
                        }
                        row = row.wrapping_add(matrix.per_input);
                    }
                    for (halves, output) in sums.into_iter().zip(&mut *outputs) {
                        store(halves, output, lane);
                    }
                }
            }
        }
    }
}

/// The first half of a softmax: replaces each sample's values `x` by `exp(scale * (x - largest))`,
/// and returns their sum.
pub fn exponentiate(isa: Isa, values: &mut [Lanes], scale: f64) -> Lanes {
    isa.run(Exponentials(values, Exp::new(scale)))
}

struct Exponentials<'a>(&'a mut [Lanes], Exp);

impl Routine for Exponentials<'_> {
    type Output = Lanes;

    #[inline(always)]
    unsafe fn run<V: Vector, const COLUMNS: usize>(self) -> Lanes {
        let Self(values, exp) = self;
        let (mut largest, mut totals) = (Lanes([f32::MIN; LANES]), Lanes::default());
        for x in &*values {
            largest = Lanes::from_fn(|i| larger(largest[i], x[i]));
        }
        for lane in (0..LANES).step_by(2 * V::LANES) {
            // SAFETY: two vectors from `lane` lie within any `Lanes`.
            unsafe {
                let (largest, mut sums) = (load::<V>(&largest, lane), [V::splat(0); 2]);
                for line in &mut *values {
                    let mut x = load::<V>(line, lane);
                    for half in 0..2 {
                        x[half] = exp.single(largest[half].sub_floats(x[half]));
                        sums[half] = x[half].mul_add(V::splat(1f32.to_bits()), sums[half]);
                    }
                    store(x, line, lane);
                }
                store(sums, &mut totals, lane);
            }
        }
        totals
    }
}
