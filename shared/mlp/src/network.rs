//! Inputs, one hidden layer of rectified units, and linear outputs.

use ndarray::{Array2, ArrayView1, ArrayView2, s};
use simd::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub inputs: usize,
    pub hidden: usize,
    pub outputs: usize,
}

/// Each layer is a row of biases, and then a row of weights for each input.
#[derive(Clone, Debug, PartialEq)]
pub struct Network(pub(crate) [Array2<f32>; 2]);

/// How a sum of products is rounded. It decides a stored network's answers, so each use keeps its own.
#[derive(Clone, Copy)]
pub enum Rounding {
    /// Once for a product and its addition; the bias comes last.
    Fused(Isa),
    /// Once for each; the bias comes first.
    Separate(Isa),
}

impl Shape {
    /// Of [`Network::to_bytes`].
    pub fn bytes(self) -> usize {
        let weights = self
            .layers()
            .map(|(rows, columns)| rows.saturating_mul(columns));
        (weights[0].saturating_add(weights[1])).saturating_mul(size_of::<f32>())
    }

    pub(crate) fn layers(self) -> [(usize, usize); 2] {
        [
            (self.inputs.saturating_add(1), self.hidden),
            (self.hidden + 1, self.outputs),
        ]
    }
}

impl Network {
    /// `None` unless there is a finite weight for each that the shape calls for.
    pub fn from_bytes(shape: Shape, bytes: &[u8]) -> Option<Self> {
        let mut weights = bytes.as_chunks().0.iter().map(|&w| f32::from_le_bytes(w));
        let fits = shape.inputs > 0 && bytes.len() == shape.bytes();
        (fits && weights.clone().all(f32::is_finite)).then(|| {
            let mut next = || weights.next().expect("they were counted");
            Self(
                shape
                    .layers()
                    .map(|layer| Array2::from_shape_simple_fn(layer, &mut next)),
            )
        })
    }

    /// The layers, row by row, as little-endian `f32`.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flatten()
            .flat_map(|w| w.to_le_bytes())
            .collect()
    }

    /// From items x inputs to items x outputs. No item's values depend on the others.
    pub fn apply(&self, rounding: Rounding, inputs: &[f32]) -> Array2<f32> {
        self.forward(rounding, self.rows(inputs), || 1.0).1
    }

    pub(crate) fn rows<'a>(&self, inputs: &'a [f32]) -> ArrayView2<'a, f32> {
        rows(inputs, self.0[0].nrows() - 1)
    }

    pub(crate) fn weights(&self, layer: usize) -> ArrayView2<'_, f32> {
        self.0[layer].slice(s![1.., ..])
    }

    /// The hidden units, each multiplied by a `gain`, and the outputs.
    pub(crate) fn forward(
        &self,
        rounding: Rounding,
        inputs: ArrayView2<f32>,
        mut gain: impl FnMut() -> f32,
    ) -> (Array2<f32>, Array2<f32>) {
        let layer = |index: usize, inputs: ArrayView2<f32>| {
            rounding.product(inputs, self.weights(index), Some(self.0[index].row(0)))
        };
        let mut hidden = layer(0, inputs);
        for unit in &mut hidden {
            *unit = gain() * if *unit > 0.0 { *unit } else { 0.0 };
        }
        let outputs = layer(1, hidden.view());
        (hidden, outputs)
    }
}

impl Rounding {
    /// Adds `biases` to each row.
    pub(crate) fn product(
        self,
        left: ArrayView2<f32>,
        right: ArrayView2<f32>,
        biases: Option<ArrayView1<f32>>,
    ) -> Array2<f32> {
        let isa = match self {
            Self::Separate(isa) => isa,
            Self::Fused(isa) => {
                let sums = simd::dense::product(isa, left, right);
                return biases.into_iter().fold(sums, |sums, biases| sums + biases);
            }
        };
        let (right, columns) = (right.as_standard_layout(), right.ncols());
        let right = right.as_slice().expect("it is in standard layout");
        let mut sums = Array2::zeros((left.nrows(), columns));
        biases.inspect(|biases| sums.assign(biases));
        for (mut sums, values) in sums.outer_iter_mut().zip(left.outer_iter()) {
            let sums = sums.as_slice_mut().expect("it is new");
            isa.vectorise(
                #[inline(always)]
                || {
                    for (index, weights) in right.chunks_exact(columns).enumerate() {
                        let value = values[index];
                        sums.iter_mut()
                            .zip(weights)
                            .for_each(|(sum, w)| *sum += value * w);
                    }
                },
            );
        }
        sums
    }
}

pub(crate) fn rows(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("the rows are whole")
}
