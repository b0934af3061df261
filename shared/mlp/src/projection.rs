//! A network that narrows each item of a sequence from a wide vector to a few values.
//!
//! It has one layer of rectified units. Each of its convolutions adds to those units' sums what it
//! reads in three items' units, so that an item's values tell of its surroundings too.

mod bits;
mod fitting;

use ndarray::{Array2, ArrayView2, Axis};
use simd::Isa;

use crate::network::{fill, pass_active, rectified, rows};
use crate::windows::Window;
use crate::{Rounding, Shape};

pub use bits::Bits;
pub use fitting::{Fitting, Settings};

/// Items that a convolution reads.
const TAPS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub shape: Shape,
    /// For each convolution, how far apart the items are that it reads.
    pub dilations: Vec<usize>,
    pub bits: Bits,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    layout: Layout,
    /// As in a [`Network`](crate::Network), with the convolutions between the two.
    layers: Vec<Array2<f32>>,
}

impl Layout {
    pub fn weights(&self) -> usize {
        let sizes = self.layers().into_iter();
        sizes.fold(0, |sum: usize, (rows, columns)| {
            sum.saturating_add(rows.saturating_mul(columns))
        })
    }

    fn layers(&self) -> Vec<(usize, usize)> {
        let ([first, last], hidden) = (self.shape.layers(), self.shape.hidden);
        let convolutions = vec![(TAPS * hidden + 1, hidden); self.dilations.len()];
        [vec![first], convolutions, vec![last]].concat()
    }

    fn windows<'a>(&'a self, lengths: &'a [usize]) -> impl DoubleEndedIterator<Item = Window<'a>> {
        self.dilations.iter().map(move |&dilation| Window {
            items: TAPS,
            dilation,
            lengths,
        })
    }
}

impl Projection {
    /// `None` unless there is a finite weight for each that the layout calls for.
    pub fn from_bytes(layout: Layout, mut bytes: &[u8]) -> Option<Self> {
        let (sizes, bits, mut weights) = (layout.layers(), layout.bits, Vec::new());
        for &(rows, columns) in &sizes {
            let own = bytes.split_off(..rows.checked_mul(bits.size(columns))?)?;
            weights.extend(
                own.chunks(bits.size(columns))
                    .flat_map(|row| bits.read(row)),
            );
        }
        let fits = layout.shape.inputs > 0 && bytes.is_empty();
        let layers = fits.then(|| fill(&sizes, weights.iter().copied()))??;
        Some(Self { layout, layers })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The layers, row by row, little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        let rows = self.layers.iter().flat_map(|layer| layer.rows());
        (rows.flat_map(|row| self.layout.bits.write(&row.to_vec()))).collect()
    }

    /// From one sequence's vectors, a stretch of items at a time, to items x outputs.
    pub fn apply(&self, isa: Isa, stretches: impl Iterator<Item = Vec<f32>>) -> Array2<f32> {
        let (rounding, shape) = (Rounding::Fused(isa), self.layout.shape);
        let mut sums = Array2::zeros((0, shape.hidden));
        for stretch in stretches {
            let own = rounding.apply(&self.layers[0], rows(&stretch, shape.inputs));
            (sums.append(Axis(0), own.view())).expect("they are equally wide");
        }
        let lengths = [sums.nrows()];
        self.forward(rounding, sums, &lengths, || 1.0, drop)
    }

    /// From the first layer's sums to the outputs. `keep` gets the units that each later layer read.
    fn forward(
        &self,
        rounding: Rounding,
        mut sums: Array2<f32>,
        lengths: &[usize],
        mut gain: impl FnMut() -> f32,
        mut keep: impl FnMut(Array2<f32>),
    ) -> Array2<f32> {
        for (layer, window) in self.layers[1..].iter().zip(self.layout.windows(lengths)) {
            let units = rectified(&sums, &mut gain);
            sums += &rounding.apply(layer, window.unfold(&units).view());
            keep(units);
        }
        let units = rectified(&sums, gain);
        let outputs = rounding.apply(&self.layers[self.layers.len() - 1], units.view());
        keep(units);
        outputs
    }

    /// From the outputs' errors to each layer's gradient. `gain` is that of the active units.
    fn backward(
        &self,
        rounding: Rounding,
        inputs: ArrayView2<f32>,
        lengths: &[usize],
        kept: &[Array2<f32>],
        gain: f32,
        errors: ArrayView2<f32>,
    ) -> Vec<Array2<f32>> {
        let mut layers = self.layers.iter().rev().zip(kept.iter().rev());
        let (last, units) = layers.next().expect("there is a last layer");
        let mut gradients = vec![rounding.gradient(units.view(), errors)];
        let mut blame = rounding.blame(last, errors);
        pass_active(&mut blame, units, gain);
        for ((layer, units), window) in layers.zip(self.layout.windows(lengths).rev()) {
            gradients.push(rounding.gradient(window.unfold(units).view(), blame.view()));
            let mut own = window.fold(&rounding.blame(layer, blame.view()));
            pass_active(&mut own, units, gain);
            blame += &own;
        }
        gradients.push(rounding.gradient(inputs, blame.view()));
        gradients.reverse();
        gradients
    }
}

#[cfg(test)]
mod tests;
