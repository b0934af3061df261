//! Inputs, one hidden layer of rectified units, and linear outputs.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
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
        let weights = bytes.as_chunks().0.iter().map(|&w| f32::from_le_bytes(w));
        let fits = shape.inputs > 0 && bytes.len() == shape.bytes();
        let layers = fits.then(|| fill(&shape.layers(), weights))??;
        layers.try_into().ok().map(Self)
    }

    /// The layers, row by row, as little-endian `f32`.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flatten()
            .flat_map(|w| w.to_le_bytes())
            .collect()
    }

    pub(crate) fn rows<'a>(&self, inputs: &'a [f32]) -> ArrayView2<'a, f32> {
        rows(inputs, self.0[0].nrows() - 1)
    }

    /// The hidden units, and the outputs. No item's values depend on the others.
    pub(crate) fn forward(
        &self,
        rounding: Rounding,
        inputs: ArrayView2<f32>,
    ) -> (Array2<f32>, Array2<f32>) {
        let hidden = rectified(&rounding.apply(&self.0[0], inputs), || 1.0);
        let outputs = rounding.apply(&self.0[1], hidden.view());
        (hidden, outputs)
    }
}

/// Layers of these sizes, unless a weight is not finite. There must be enough weights.
pub(crate) fn fill(
    sizes: &[(usize, usize)],
    mut weights: impl Iterator<Item = f32> + Clone,
) -> Option<Vec<Array2<f32>>> {
    weights.clone().all(f32::is_finite).then(|| {
        let mut next = || weights.next().expect("they were counted");
        let layer = |&size| Array2::from_shape_simple_fn(size, &mut next);
        sizes.iter().map(layer).collect()
    })
}

/// Each sum that is positive, times a `gain` that is drawn for it.
pub(crate) fn rectified(sums: &Array2<f32>, mut gain: impl FnMut() -> f32) -> Array2<f32> {
    sums.map(|&sum| gain() * if sum > 0.0 { sum } else { 0.0 })
}

/// From the errors of rectified units to those of their sums. `gain` is that of the active units.
pub(crate) fn pass_active(errors: &mut Array2<f32>, units: &Array2<f32>, gain: f32) {
    errors.zip_mut_with(units, |error, &unit| {
        *error *= if unit > 0.0 { gain } else { 0.0 }
    });
}

impl Rounding {
    /// A layer's sums.
    pub(crate) fn apply(self, layer: &Array2<f32>, inputs: ArrayView2<f32>) -> Array2<f32> {
        self.product(inputs, layer.slice(s![1.., ..]), Some(layer.row(0)))
    }

    /// From the errors of a layer's sums to those of its inputs.
    pub(crate) fn blame(self, layer: &Array2<f32>, errors: ArrayView2<f32>) -> Array2<f32> {
        self.product(errors, layer.slice(s![1.., ..]).t(), None)
    }

    /// From those errors to the layer's gradient.
    pub(crate) fn gradient(self, inputs: ArrayView2<f32>, errors: ArrayView2<f32>) -> Array2<f32> {
        let biases = errors.fold_axis(Axis(0), 0.0, |sum, error| sum + error);
        let mut gradient = biases.insert_axis(Axis(0));
        let weights = self.product(inputs.t(), errors, None);
        (gradient.append(Axis(0), weights.view())).expect("they are equally wide");
        gradient
    }

    /// Adds `biases` to each row.
    fn product(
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
