//! Adam (Kingma and Ba, 2015).

use ndarray::{Array2, Zip, s};

const MEAN_MEMORY: f32 = 0.9;
const SQUARE_MEMORY: f32 = 0.99;

/// Numbers below this are set to zero. The weights of a dead unit would otherwise decay into
/// subnormal numbers, on which some processors are a hundred times slower.
const NEGLIGIBLE: f32 = 1e-15;

pub(crate) fn flush(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}

/// Running means of each weight's gradient and of its square. They need no correction for
/// starting at zero: with these memories the two errors nearly cancel.
pub(crate) struct Adam(Vec<[Array2<f32>; 2]>);

impl Adam {
    pub fn new(layers: &[Array2<f32>]) -> Self {
        Self::of_first_rows(layers.iter().map(|layer| layer.dim()))
    }

    /// It moves only so many rows of each layer, of so many columns.
    pub fn of_first_rows(sizes: impl Iterator<Item = (usize, usize)>) -> Self {
        Self(Vec::from_iter(
            sizes.map(|size| [(); 2].map(|()| Array2::zeros(size))),
        ))
    }

    /// `decay` first changes each weight, or its gradient.
    pub fn step(
        &mut self,
        layers: &mut [Array2<f32>],
        gradients: &[Array2<f32>],
        rate: f32,
        decay: impl Fn(&mut f32, &mut f32),
    ) {
        for ((layer, [means, squares]), gradients) in
            layers.iter_mut().zip(&mut self.0).zip(gradients)
        {
            let own = s![..means.nrows(), ..];
            let all = Zip::from(layer.slice_mut(own))
                .and(means)
                .and(squares)
                .and(gradients.slice(own));
            all.for_each(|weight, mean, square, &(mut gradient)| {
                decay(weight, &mut gradient);
                *mean = flush(MEAN_MEMORY * *mean + (1.0 - MEAN_MEMORY) * gradient);
                *square = SQUARE_MEMORY * *square + (1.0 - SQUARE_MEMORY) * gradient * gradient;
                *square = square.max(NEGLIGIBLE);
                *weight = flush(*weight - rate * *mean / square.sqrt());
            });
        }
    }
}
