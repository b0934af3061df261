//! Fitting by Adam (Kingma and Ba, 2015).

const MEAN_MEMORY: f32 = 0.9;
const SQUARE_MEMORY: f32 = 0.99;

/// Numbers below this are set to zero. The weights of a dead unit would otherwise decay into
/// subnormal numbers, on which some processors are a hundred times slower.
const NEGLIGIBLE: f32 = 1e-15;

/// Running means of each weight's gradient and of its square. They need no correction for
/// starting at zero: with these memories the two errors nearly cancel.
pub(crate) struct Moments(Vec<(f32, f32)>);

impl Moments {
    pub fn new(weights: usize) -> Self {
        Self(vec![(0.0, 0.0); weights])
    }

    pub fn step(&mut self, weights: &mut [f32], gradients: &[f32], rate: f32) {
        let flush = |value: f32| if value.abs() < NEGLIGIBLE { 0.0 } else { value };
        let weights = weights.iter_mut().zip(&mut self.0);
        for ((weight, (mean, square)), gradient) in weights.zip(gradients) {
            *mean = flush(MEAN_MEMORY * *mean + (1.0 - MEAN_MEMORY) * gradient);
            *square = SQUARE_MEMORY * *square + (1.0 - SQUARE_MEMORY) * gradient * gradient;
            *square = square.max(NEGLIGIBLE);
            *weight = flush(*weight - rate * *mean / square.sqrt());
        }
    }
}
