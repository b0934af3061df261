//! Muon (Jordan et al., 2024): a step goes equally far in every direction of a layer's gradient.
//!
//! A language model's values are strongly correlated, so Adam spends its steps on a few directions.

use ndarray::{Array2, s};
use simd::{Isa, dense::product};

use crate::adam::flush;

const MEMORY: f32 = 0.95;
/// Of a polynomial in the square of a singular value, which multiplies that value in each round.
const COEFFICIENTS: [f32; 3] = [3.4445, -4.775, 2.0315];
const ROUNDS: usize = 5;

#[derive(Clone, Copy)]
pub struct MuonSettings {
    /// Its rate, as a multiple of Adam's.
    pub gain: f32,
    /// The steps whose gradients make one move.
    pub period: usize,
}

/// It moves weights only. Biases are Adam's.
pub(crate) struct Muon {
    settings: MuonSettings,
    steps: usize,
    /// For each layer, the gradients' sum since the last move, and the running mean of such sums.
    layers: Vec<[Array2<f32>; 2]>,
}

impl Muon {
    pub fn new(settings: MuonSettings, layers: &[Array2<f32>]) -> Self {
        let zeros = |layer: &Array2<f32>| Array2::zeros((layer.nrows() - 1, layer.ncols()));
        Self {
            settings,
            steps: 0,
            layers: Vec::from_iter(layers.iter().map(|layer| [zeros(layer), zeros(layer)])),
        }
    }

    /// For the layers that `new` was given. A move first shrinks the weights to this `share`.
    pub fn step(
        &mut self,
        isa: Isa,
        layers: &mut [Array2<f32>],
        gradients: &[Array2<f32>],
        rate: f32,
        share: f32,
    ) {
        self.steps += 1;
        for (([sum, mean], layer), gradient) in self.layers.iter_mut().zip(layers).zip(gradients) {
            *sum += &gradient.slice(s![1.., ..]);
            if self.steps.is_multiple_of(self.settings.period) {
                let mix = |mean: f32, sum: f32| flush(MEMORY * mean + (1.0 - MEMORY) * sum);
                mean.zip_mut_with(sum, |mean, &sum| *mean = mix(*mean, sum));
                // Nesterov's look ahead.
                sum.zip_mut_with(mean, |sum, &mean| *sum = mix(mean, *sum));
                let (direction, length) = (orthogonalised(isa, sum), rate * self.settings.gain);
                (layer.slice_mut(s![1.., ..]))
                    .zip_mut_with(&direction, |w, x| *w = flush(*w * share - length * x));
                sum.fill(0.0);
            }
        }
    }
}

/// Brings the singular values near 1, by Newton-Schulz rounds. They run on the Gram matrix, since
/// a layer has several times more rows than columns.
fn orthogonalised(isa: Isa, matrix: &mut Array2<f32>) -> Array2<f32> {
    let times = |left: &Array2<f32>, right: &Array2<f32>| {
        product(isa, left.view(), right.view()).mapv_into(flush)
    };
    let squares = matrix.iter().map(|&x| f64::from(x) * f64::from(x));
    let length = squares.sum::<f64>().sqrt() as f32;
    *matrix /= length + 1e-7;
    let mut gram = product(isa, matrix.t(), matrix.view()).mapv_into(flush);
    let mut whole = Array2::eye(gram.nrows());
    let [constant, linear, quadratic] = COEFFICIENTS;
    for round in 1..=ROUNDS {
        let mut factor = times(&gram, &gram) * quadratic + &gram * linear;
        factor.diag_mut().mapv_inplace(|x| x + constant);
        whole = times(&whole, &factor);
        if round < ROUNDS {
            gram = times(&times(&factor, &gram), &factor);
        }
    }
    times(matrix, &whole)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_weak_direction_moves_as_far_as_a_strong_one_once_in_a_period() {
        let (mut layers, gain, period) = ([Array2::zeros((4, 2))], 1.0, 2);
        let mut muon = Muon::new(MuonSettings { gain, period }, &layers);
        let strong = array![[7.0, 8.0], [50.0, 0.0], [0.0, 0.0], [0.0, 0.0]];
        muon.step(Isa::fastest(), &mut layers, &[strong], 1.0, 1.0);
        assert_eq!(layers[0], Array2::<f32>::zeros((4, 2)));
        let weak = array![[7.0, 8.0], [0.0, 0.0], [0.0, -1.0], [0.0, 0.0]];
        muon.step(Isa::fastest(), &mut layers, &[weak], 1.0, 1.0);
        let expected = array![[0.0_f32, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
        for (found, expected) in layers[0].iter().zip(expected) {
            assert!((found - expected).abs() <= 0.35 * expected.abs(), "{found}");
        }
    }
}
