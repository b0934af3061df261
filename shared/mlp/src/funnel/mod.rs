//! A network that narrows each item of a sequence from a wide vector to a few values.

mod fitting;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use simd::Isa;
use simd::dense::product;

pub use fitting::{FunnelFitting, FunnelSettings};

/// Inputs, one hidden layer of rectified units, and linear outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Funnel([Layer; 2]);

/// A row of biases, and then a row of weights for each input.
#[derive(Clone, Debug, PartialEq)]
struct Layer(Array2<f32>);

impl Funnel {
    /// `None` unless there is a finite weight for each that these sizes call for.
    pub fn from_weights([inputs, hidden, outputs]: [usize; 3], weights: &[f32]) -> Option<Self> {
        let rows = inputs.checked_add(1).filter(|_| inputs > 0)?;
        let (first, second) = weights.split_at_checked(rows.checked_mul(hidden)?)?;
        let layer = |shape, weights: &[f32]| {
            let layer = Array2::from_shape_vec(shape, weights.into()).ok()?;
            layer.iter().all(|w| w.is_finite()).then_some(Layer(layer))
        };
        Some(Self([
            layer((rows, hidden), first)?,
            layer((hidden + 1, outputs), second)?,
        ]))
    }

    pub fn weights(&self) -> impl Iterator<Item = f32> {
        self.0.iter().flat_map(|layer| layer.0.iter().copied())
    }

    /// From items x inputs to items x outputs. No item's values depend on the others.
    pub fn apply(&self, isa: Isa, vectors: &[f32]) -> Vec<f32> {
        let inputs = rows(vectors, self.0[0].0.nrows() - 1);
        let (_, outputs) = self.forward(isa, inputs, || 1.0);
        outputs.into_iter().collect()
    }

    fn new([inputs, hidden, outputs]: [usize; 3], uniform: &mut dyn FnMut() -> f32) -> Self {
        Self([
            Layer::new(inputs, hidden, uniform),
            Layer::new(hidden, outputs, uniform),
        ])
    }

    /// The hidden units, each multiplied by a `gain`, and the outputs.
    fn forward(
        &self,
        isa: Isa,
        inputs: ArrayView2<f32>,
        mut gain: impl FnMut() -> f32,
    ) -> (Array2<f32>, Array2<f32>) {
        let mut hidden = self.0[0].apply(isa, inputs);
        for unit in &mut hidden {
            *unit = gain() * if *unit > 0.0 { *unit } else { 0.0 };
        }
        let outputs = self.0[1].apply(isa, hidden.view());
        (hidden, outputs)
    }

    /// From the outputs' errors to the hidden units', and to each layer's gradient. `gain` is that
    /// of the units that stayed active.
    fn backward(
        &self,
        isa: Isa,
        inputs: ArrayView2<f32>,
        hidden: &Array2<f32>,
        gain: f32,
        errors: ArrayView2<f32>,
    ) -> (Array2<f32>, [Vec<f32>; 2]) {
        let mut blame = product(isa, errors, self.0[1].weights().t());
        blame.zip_mut_with(hidden, |error, &unit| {
            *error *= if unit > 0.0 { gain } else { 0.0 }
        });
        let gradients = [
            gradient(isa, inputs, blame.view()),
            gradient(isa, hidden.view(), errors),
        ];
        (blame, gradients)
    }
}

impl Layer {
    fn new(inputs: usize, outputs: usize, uniform: &mut dyn FnMut() -> f32) -> Self {
        let spread = 1.0 / (inputs as f32).sqrt();
        Self(Array2::from_shape_simple_fn((inputs + 1, outputs), || {
            spread * uniform()
        }))
    }

    fn weights(&self) -> ArrayView2<'_, f32> {
        self.0.slice(s![1.., ..])
    }

    fn apply(&self, isa: Isa, inputs: ArrayView2<f32>) -> Array2<f32> {
        product(isa, inputs, self.weights()) + self.0.row(0)
    }

    /// Makes the layer take `x` as it took `(x - means) * scales`.
    fn absorb(&mut self, means: &Array1<f32>, scales: &Array1<f32>) {
        let (mut biases, mut weights) = self.0.multi_slice_mut((s![0, ..], s![1.., ..]));
        for ((mut row, &mean), &scale) in weights.outer_iter_mut().zip(means).zip(scales) {
            row *= scale;
            biases.scaled_add(-mean, &row);
        }
    }
}

fn rows(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("the rows are whole")
}

/// In the order of a layer's biases and weights.
fn gradient(isa: Isa, inputs: ArrayView2<f32>, errors: ArrayView2<f32>) -> Vec<f32> {
    let biases = errors.fold_axis(Axis(0), 0.0, |sum, error| sum + error);
    let weights = product(isa, inputs.t(), errors);
    [&biases.to_vec(), weights.as_slice().expect("it is new")].concat()
}
