//! A network with one hidden layer that corrects another classifier's probabilities.
//!
//! The first `classes` inputs are that classifier's log probabilities. They are added to the
//! outputs, so a network that has learnt nothing changes nothing.

use crate::adam::Moments;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub inputs: usize,
    pub hidden: usize,
    pub classes: usize,
}

impl Shape {
    pub fn weights(self) -> usize {
        self.first_layer() + (self.hidden + 1) * self.classes
    }

    fn first_layer(self) -> usize {
        (self.inputs + 1) * self.hidden
    }
}

/// Each layer is a row of biases and then a row of weights per input.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    shape: Shape,
    weights: Vec<f32>,
}

impl Network {
    /// An untrained network. `uniform` draws from -1 to 1.
    pub fn new(shape: Shape, uniform: &mut dyn FnMut() -> f32) -> Self {
        let spread = (3.0 / shape.inputs as f32).sqrt();
        let mut weights = vec![0.0; shape.weights()];
        weights[shape.hidden..shape.first_layer()].fill_with(|| spread * uniform());
        Self { shape, weights }
    }

    /// `None` unless there is a finite weight for each of the shape's.
    pub fn from_weights(shape: Shape, weights: Vec<f32>) -> Option<Self> {
        let sound = weights.len() == shape.weights() && weights.iter().all(|w| w.is_finite());
        sound.then_some(Self { shape, weights })
    }

    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    pub fn probabilities(&self, input: &[f32]) -> Vec<f32> {
        self.forward(input).1
    }

    /// The hidden units and the probabilities.
    fn forward(&self, input: &[f32]) -> (Vec<f32>, Vec<f32>) {
        assert_eq!(input.len(), self.shape.inputs);
        let (first, second) = self.weights.split_at(self.shape.first_layer());
        let mut hidden = apply(first, input);
        hidden.iter_mut().for_each(|unit| *unit = unit.max(0.0));
        let mut outputs = apply(second, &hidden);
        add_scaled(&mut outputs, 1.0, input);

        crate::softmax(&mut outputs);
        (hidden, outputs)
    }

    /// Adds the gradient of one example's cross-entropy to `gradient`.
    fn backward(&self, input: &[f32], class: usize, gradient: &mut [f32]) {
        let (hidden, mut errors) = self.forward(input);
        errors[class] -= 1.0;
        let split = self.shape.first_layer();
        let outgoing = self.weights[split..].chunks_exact(errors.len()).skip(1);
        let blame = |(unit, weights): (&f32, &[f32])| match *unit > 0.0 {
            true => weights.iter().zip(&errors).map(|(w, e)| w * e).sum(),
            false => 0.0,
        };
        let hidden_errors: Vec<f32> = hidden.iter().zip(outgoing).map(blame).collect();
        let (first, second) = gradient.split_at_mut(split);
        accumulate(first, input, &hidden_errors);
        accumulate(second, &hidden, &errors);
    }
}

/// A network while it is fitted.
pub struct Adam {
    network: Network,
    decay: f32,
    moments: Moments,
}

impl Adam {
    /// The loss is the mean cross-entropy plus `decay / 2` times the sum of squared weights.
    pub fn new(network: Network, decay: f32) -> Self {
        Self {
            moments: Moments::new(network.weights.len()),
            network,
            decay,
        }
    }

    /// Takes one step on a batch: `inputs` holds a row for each of `classes`.
    pub fn step(&mut self, inputs: &[f32], classes: &[u8], rate: f32) {
        let mut sums = vec![0.0; self.network.weights.len()];
        for (input, &class) in inputs.chunks_exact(self.network.shape.inputs).zip(classes) {
            self.network.backward(input, class.into(), &mut sums);
        }
        for (sum, weight) in sums.iter_mut().zip(&self.network.weights) {
            *sum = *sum / classes.len() as f32 + self.decay * weight;
        }
        self.moments.step(&mut self.network.weights, &sums, rate);
    }

    pub fn finish(self) -> Network {
        self.network
    }
}

fn apply(layer: &[f32], input: &[f32]) -> Vec<f32> {
    let (biases, rows) = layer.split_at(layer.len() / (input.len() + 1));
    let mut output = biases.to_vec();
    for (row, &value) in rows.chunks_exact(biases.len()).zip(input) {
        add_scaled(&mut output, value, row);
    }
    output
}

fn accumulate(layer: &mut [f32], input: &[f32], errors: &[f32]) {
    for (row, &value) in (layer.chunks_exact_mut(errors.len())).zip([1.0].iter().chain(input)) {
        add_scaled(row, value, errors);
    }
}

fn add_scaled(sums: &mut [f32], scale: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPE: Shape = Shape {
        inputs: 4,
        hidden: 8,
        classes: 2,
    };

    fn noise() -> impl FnMut() -> f32 {
        let mut step = 0.0;
        move || {
            step += 1.0;
            libm::sinf(step * step)
        }
    }

    #[test]
    fn an_untrained_network_changes_nothing() {
        let input = [libm::logf(0.2), libm::logf(0.8), 3.0, -1.0];
        let probabilities = Network::new(SHAPE, &mut noise()).probabilities(&input);
        assert!((probabilities[0] - 0.2).abs() < 1e-6);
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let weights = std::iter::repeat_with(noise()).take(SHAPE.weights());
        let network = Network::from_weights(SHAPE, weights.collect()).unwrap();
        let input = [-0.3, -1.2, 0.7, -0.4];
        let mut gradient = vec![0.0; SHAPE.weights()];
        network.backward(&input, 1, &mut gradient);
        for (index, expected) in gradient.into_iter().enumerate() {
            let loss = |shift| {
                let mut moved = network.clone();
                moved.weights[index] += shift;
                -moved.probabilities(&input)[1].ln()
            };
            assert!(((loss(1e-3) - loss(-1e-3)) / 2e-3 - expected).abs() < 2e-3);
        }
    }

    #[test]
    fn it_learns_exclusive_or() {
        let inputs = [[1., 1.], [1., -1.], [-1., 1.], [-1., -1.]].map(|[a, b]| [0., 0., a, b]);
        let classes = [0, 1, 1, 0];
        let mut adam = Adam::new(Network::new(SHAPE, &mut noise()), 1e-4);
        (0..300).for_each(|_| adam.step(inputs.as_flattened(), &classes, 0.03));
        let network = adam.finish();
        for (input, class) in inputs.iter().zip(classes) {
            assert!(network.probabilities(input)[usize::from(class)] > 0.9);
        }
    }
}
