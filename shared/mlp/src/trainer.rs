//! Fitting a network: cross-entropy, back-propagation, and Adam (Kingma and Ba, 2015).

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip, concatenate};

use crate::{Network, Rounding};

const MEAN_MEMORY: f32 = 0.9;
const SQUARE_MEMORY: f32 = 0.99;

/// Numbers below this are set to zero. The weights of a dead unit would otherwise decay into
/// subnormal numbers, on which some processors are a hundred times slower.
const NEGLIGIBLE: f32 = 1e-15;

pub(crate) struct Trainer {
    pub network: Network,
    rounding: Rounding,
    /// Running means of each weight's gradient and of its square. They need no correction for
    /// starting at zero: with these memories the two errors nearly cancel.
    moments: [Array2<(f32, f32)>; 2],
}

impl Trainer {
    pub fn new(network: Network, rounding: Rounding) -> Self {
        let moments = network.0.each_ref().map(|layer| layer.mapv(|_| (0.0, 0.0)));
        Self {
            network,
            rounding,
            moments,
        }
    }

    /// From the outputs' errors to the hidden units', and to each layer's gradient. `gain` is that
    /// of the units that stayed active.
    pub fn backward(
        &self,
        inputs: ArrayView2<f32>,
        hidden: &Array2<f32>,
        gain: f32,
        errors: ArrayView2<f32>,
    ) -> (Array2<f32>, [Array2<f32>; 2]) {
        let mut blame = self
            .rounding
            .product(errors, self.network.weights(1).t(), None);
        blame.zip_mut_with(hidden, |error, &unit| {
            *error *= if unit > 0.0 { gain } else { 0.0 }
        });
        let gradient = |inputs: ArrayView2<f32>, errors: ArrayView2<f32>| {
            let biases = errors.fold_axis(Axis(0), 0.0, |sum, error| sum + error);
            let weights = self.rounding.product(inputs.t(), errors, None);
            concatenate![Axis(0), biases.insert_axis(Axis(0)), weights]
        };
        let gradients = [
            gradient(inputs, blame.view()),
            gradient(hidden.view(), errors),
        ];
        (blame, gradients)
    }

    /// One step of Adam. `decay` first changes each weight, or its gradient.
    pub fn step(
        &mut self,
        gradients: [Array2<f32>; 2],
        rate: f32,
        decay: impl Fn(&mut f32, &mut f32),
    ) {
        let flush = |value: f32| if value.abs() < NEGLIGIBLE { 0.0 } else { value };
        let layers = self.network.0.iter_mut().zip(&mut self.moments);
        for ((layer, moments), gradients) in layers.zip(&gradients) {
            let all = Zip::from(layer).and(moments).and(gradients);
            all.for_each(|weight, (mean, square), &(mut gradient)| {
                decay(weight, &mut gradient);
                *mean = flush(MEAN_MEMORY * *mean + (1.0 - MEAN_MEMORY) * gradient);
                *square = SQUARE_MEMORY * *square + (1.0 - SQUARE_MEMORY) * gradient * gradient;
                *square = square.max(NEGLIGIBLE);
                *weight = flush(*weight - rate * *mean / square.sqrt());
            });
        }
    }
}

/// Turns each row of scores into probabilities.
pub(crate) fn softmax(mut scores: ArrayViewMut2<f32>) {
    for mut row in scores.outer_iter_mut() {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        row.mapv_inplace(|x| libm::expf(x - top));
        let total: f32 = row.iter().sum();
        row /= total;
    }
}

/// Turns scores into the gradient of their summed cross-entropy. A class out of range is no label.
pub(crate) fn cross_entropy_errors(mut scores: ArrayViewMut2<f32>, classes: &[u8]) {
    softmax(scores.view_mut());
    for (mut row, &class) in scores.outer_iter_mut().zip(classes) {
        match row.get_mut(usize::from(class)) {
            Some(own) => *own -= 1.0,
            None => row.fill(0.0),
        }
    }
}
