//! A network that corrects another classifier's probabilities.
//!
//! The first inputs are that classifier's log probabilities. They are added to the outputs, so a
//! network that has learnt nothing changes nothing.

use ndarray::{Array2, s};
use simd::Isa;

use crate::trainer::{Trainer, cross_entropy_errors, softmax};
use crate::{Network, Rounding, Shape};

/// A row for each row of `inputs`.
pub fn probabilities(network: &Network, isa: Isa, inputs: &[f32]) -> Array2<f32> {
    let (_, mut scores) = forward(network, isa, inputs);
    softmax(scores.view_mut());
    scores
}

fn forward(network: &Network, isa: Isa, inputs: &[f32]) -> (Array2<f32>, Array2<f32>) {
    let inputs = network.rows(inputs);
    let (hidden, outputs) = network.forward(Rounding::Separate(isa), inputs);
    let given = inputs.slice(s![.., ..outputs.ncols()]);
    (hidden, outputs + given)
}

pub struct Fitting {
    isa: Isa,
    trainer: Trainer,
    penalty: f32,
}

impl Fitting {
    /// The loss is the mean cross-entropy plus `penalty / 2` times the sum of squared weights.
    /// `uniform` draws from -1 to 1.
    pub fn new(isa: Isa, shape: Shape, penalty: f32, uniform: &mut dyn FnMut() -> f32) -> Self {
        let spread = (3.0 / shape.inputs as f32).sqrt();
        let mut layers = shape.layers().map(Array2::zeros);
        (layers[0].iter_mut().skip(shape.hidden)).for_each(|weight| *weight = spread * uniform());
        let trainer = Trainer::new(Network(layers), Rounding::Separate(isa));
        Self {
            isa,
            trainer,
            penalty,
        }
    }

    /// Takes one step on a batch: `inputs` holds a row for each of `classes`.
    pub fn step(&mut self, inputs: &[f32], classes: &[u8], rate: f32) {
        let (gradients, penalty) = (self.gradients(inputs, classes), self.penalty);
        self.trainer.step(gradients, rate, |weight, sum| {
            *sum = *sum / classes.len() as f32 + penalty * *weight;
        });
    }

    fn gradients(&self, inputs: &[f32], classes: &[u8]) -> [Array2<f32>; 2] {
        let network = &self.trainer.network;
        let (hidden, mut errors) = forward(network, self.isa, inputs);
        cross_entropy_errors(errors.view_mut(), classes);
        (self.trainer)
            .backward(network.rows(inputs), &hidden, errors.view())
            .1
    }

    pub fn finish(self) -> Network {
        self.trainer.network
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: Shape = Shape {
        inputs: 4,
        hidden: 8,
        outputs: 2,
    };

    fn noise() -> impl FnMut() -> f32 {
        let mut step = 0.0;
        move || {
            step += 1.0;
            libm::sinf(step * step)
        }
    }

    fn untrained() -> Fitting {
        Fitting::new(Isa::fastest(), SHAPE, 1e-4, &mut noise())
    }

    #[test]
    fn an_untrained_network_changes_nothing() {
        let input = [libm::logf(0.2), libm::logf(0.8), 3.0, -1.0];
        let probabilities = probabilities(&untrained().finish(), Isa::fastest(), &input);
        assert!((probabilities[[0, 0]] - 0.2).abs() < 1e-6);
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let (mut fitting, mut noise) = (untrained(), noise());
        (fitting.trainer.network.0.iter_mut().flatten()).for_each(|weight| *weight = noise());
        let input = [-0.3, -1.2, 0.7, -0.4];
        for (layer, gradient) in fitting.gradients(&input, &[1]).iter().enumerate() {
            for (index, expected) in gradient.indexed_iter() {
                let loss = |shift| {
                    let mut moved = fitting.trainer.network.clone();
                    moved.0[layer][index] += shift;
                    -probabilities(&moved, Isa::fastest(), &input)[[0, 1]].ln()
                };
                assert!(((loss(1e-3) - loss(-1e-3)) / 2e-3 - expected).abs() < 2e-3);
            }
        }
    }

    #[test]
    fn it_learns_exclusive_or() {
        let inputs = [[1., 1.], [1., -1.], [-1., 1.], [-1., -1.]].map(|[a, b]| [0., 0., a, b]);
        let (classes, mut fitting) = ([0, 1, 1, 0], untrained());
        (0..300).for_each(|_| fitting.step(inputs.as_flattened(), &classes, 0.03));
        let probabilities = probabilities(&fitting.finish(), Isa::fastest(), inputs.as_flattened());
        for (row, class) in probabilities.outer_iter().zip(classes) {
            assert!(row[usize::from(class)] > 0.9);
        }
    }
}
