//! Fitting a network: cross-entropy and back-propagation.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use crate::adam::Adam;
use crate::network::pass_active;
use crate::{Network, Rounding};

pub(crate) struct Trainer {
    pub network: Network,
    rounding: Rounding,
    adam: Adam,
}

impl Trainer {
    pub fn new(network: Network, rounding: Rounding) -> Self {
        Self {
            adam: Adam::new(&network.0),
            network,
            rounding,
        }
    }

    /// From the outputs' errors to the hidden units', and to each layer's gradient.
    pub fn backward(
        &self,
        inputs: ArrayView2<f32>,
        hidden: &Array2<f32>,
        errors: ArrayView2<f32>,
    ) -> (Array2<f32>, [Array2<f32>; 2]) {
        let mut blame = self.rounding.blame(&self.network.0[1], errors);
        pass_active(&mut blame, hidden, 1.0);
        let gradients = [
            self.rounding.gradient(inputs, blame.view()),
            self.rounding.gradient(hidden.view(), errors),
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
        self.adam.step(&mut self.network.0, &gradients, rate, decay);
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
