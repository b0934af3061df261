//! Fitting by Adam (Kingma and Ba, 2015).

use crate::Network;

const MEAN_MEMORY: f32 = 0.9;
const SQUARE_MEMORY: f32 = 0.99;

/// Numbers below this are set to zero. The weights of a dead unit would otherwise decay into
/// subnormal numbers, on which some processors are a hundred times slower.
const NEGLIGIBLE: f32 = 1e-15;

pub struct Adam {
    network: Network,
    decay: f32,
    /// Running means of each weight's gradient and of its square. They need no correction for
    /// starting at zero: with these memories the two errors nearly cancel.
    moments: Vec<(f32, f32)>,
}

impl Adam {
    /// The loss is the mean cross-entropy plus `decay / 2` times the sum of squared weights.
    pub fn new(network: Network, decay: f32) -> Self {
        Self {
            moments: vec![(0.0, 0.0); network.weights.len()],
            network,
            decay,
        }
    }

    /// Takes one step on a batch: `inputs` holds a row for each of `classes`.
    pub fn step(&mut self, inputs: &[f32], classes: &[u8], rate: f32) {
        let mut sums = vec![0.0; self.moments.len()];
        for (input, &class) in inputs.chunks_exact(self.network.shape.inputs).zip(classes) {
            self.network.backward(input, class.into(), &mut sums);
        }
        let flush = |value: f32| if value.abs() < NEGLIGIBLE { 0.0 } else { value };
        let weights = self.network.weights.iter_mut().zip(&mut self.moments);
        for ((weight, (mean, square)), sum) in weights.zip(sums) {
            let gradient = sum / classes.len() as f32 + self.decay * *weight;
            *mean = flush(MEAN_MEMORY * *mean + (1.0 - MEAN_MEMORY) * gradient);
            *square = SQUARE_MEMORY * *square + (1.0 - SQUARE_MEMORY) * gradient * gradient;
            *square = square.max(NEGLIGIBLE);
            *weight = flush(*weight - rate * *mean / square.sqrt());
        }
    }

    pub fn finish(self) -> Network {
        self.network
    }
}
