//! A network that narrows each item of a sequence from a wide vector to a few values.
//!
//! It is fitted under a head: a second network, which reads a window of those values and tells the
//! middle item's class. The head is then thrown away.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use simd::Isa;

use crate::network::rows;
use crate::trainer::{Trainer, cross_entropy_errors};
use crate::{Network, Rounding, Shape};

#[derive(Clone)]
pub struct Settings {
    pub shape: Shape,
    /// Items that the head reads, an odd number, and its hidden units.
    pub window: usize,
    pub head_hidden: usize,
    /// Of each question that the head answers.
    pub classes: Vec<usize>,
    /// The share of the inputs that a step leaves out, and of each item's hidden units.
    pub dropout: f32,
    /// Each step shrinks the weights by this times its rate.
    pub decay: f32,
}

pub struct Fitting {
    rounding: Rounding,
    settings: Settings,
    /// They standardise the inputs.
    means: Array1<f32>,
    scales: Array1<f32>,
    /// Of the projection and of the head.
    trainers: [Trainer; 2],
}

impl Fitting {
    /// `sample` holds some of the vectors. `uniform` draws from -1 to 1.
    pub fn new(
        isa: Isa,
        settings: Settings,
        sample: &[f32],
        uniform: &mut dyn FnMut() -> f32,
    ) -> Self {
        let (means, deviations) = statistics(rows(sample, settings.shape.inputs));
        let head = Shape {
            inputs: settings.window * settings.shape.outputs,
            hidden: settings.head_hidden,
            outputs: settings.classes.iter().sum(),
        };
        let mut layer = |size: (usize, usize)| {
            let spread = 1.0 / ((size.0 - 1) as f32).sqrt();
            Array2::from_shape_simple_fn(size, || spread * uniform())
        };
        let rounding = Rounding::Fused(isa);
        let trainer =
            |shape: Shape| Trainer::new(Network(shape.layers().map(&mut layer)), rounding);
        Self {
            rounding,
            means,
            scales: deviations.mapv(f32::recip),
            trainers: [settings.shape, head].map(trainer),
            settings,
        }
    }

    /// One step of Adam on a run of items. `labels` has their classes for each question; one that is
    /// out of range is no label.
    pub fn step(
        &mut self,
        mut vectors: Vec<f32>,
        labels: &[&[u8]],
        rate: f32,
        uniform: &mut dyn FnMut() -> f32,
    ) {
        let dropout = self.settings.dropout;
        let boost = 1.0 / (1.0 - dropout);
        // A step draws a hundred thousand times, so `uniform` only seeds a cheaper generator.
        let mut state = u64::from(uniform().to_bits());
        let least = (f64::from(dropout) * u64::MAX as f64) as u64;
        let mut gain = || {
            state = (state.wrapping_mul(6_364_136_223_846_793_005))
                .wrapping_add(1_442_695_040_888_963_407);
            if state < least { 0.0 } else { boost }
        };
        let means = self.means.to_vec();
        let scales = Vec::from_iter(self.scales.iter().map(|scale| scale * gain()));
        for vector in vectors.chunks_mut(means.len()) {
            for ((x, mean), scale) in vector.iter_mut().zip(&means).zip(&scales) {
                *x = (*x - mean) * scale;
            }
        }
        let (rounding, [body, head]) = (self.rounding, &mut self.trainers);
        let inputs = rows(&vectors, means.len());
        let (hidden, outputs) = body.network.forward(rounding, inputs, gain);
        let windows = unfold(&outputs, self.settings.window);
        let (head_hidden, mut errors) = head.network.forward(rounding, windows.view(), || 1.0);
        let mut first = 0;
        for (classes, labels) in self.settings.classes.iter().zip(labels) {
            cross_entropy_errors(errors.slice_mut(s![.., first..first + classes]), labels);
            first += classes;
        }
        errors /= inputs.nrows() as f32;

        let (blame, head_gradients) =
            head.backward(windows.view(), &head_hidden, 1.0, errors.view());
        let errors = rounding.product(blame.view(), head.network.weights(0).t(), None);
        let errors = fold(&errors, self.settings.window);
        let (_, gradients) = body.backward(inputs, &hidden, boost, errors.view());

        let kept = 1.0 - rate * self.settings.decay;
        body.step(gradients, rate, |weight, _| *weight *= kept);
        head.step(head_gradients, rate, |weight, _| *weight *= kept);
    }

    /// Scales the outputs alike, so that over `sample` each has the mean `centre` and the widest has
    /// the standard deviation `spread`.
    pub fn finish(self, sample: &[f32], centre: f32, spread: f32) -> Network {
        let [Trainer { mut network, .. }, _] = self.trainers;
        // The first layer takes over the standardising.
        let (mut biases, mut weights) = network.0[0].multi_slice_mut((s![0, ..], s![1.., ..]));
        for ((mut row, mean), scale) in weights.outer_iter_mut().zip(self.means).zip(self.scales) {
            row *= scale;
            biases.scaled_add(-mean, &row);
        }
        let (means, deviations) = statistics(network.apply(self.rounding, sample).view());
        let scale = spread / deviations.fold(0.0, |a, &b| b.max(a));
        let last = &mut network.0[1];
        *last *= scale;
        (last.row_mut(0)).zip_mut_with(&means, |bias, mean| *bias += centre - scale * mean);
        network
    }
}

/// Each item's window of rows, side by side, with zeros beyond the ends.
fn unfold(values: &Array2<f32>, window: usize) -> Array2<f32> {
    let (items, width) = values.dim();
    let mut padded = Array2::zeros((items + window - 1, width));
    (padded.slice_mut(s![window / 2..window / 2 + items, ..])).assign(values);
    let padded = padded.as_slice().expect("it is new");
    let windows = Vec::from_iter(padded.windows(window * width).step_by(width)).concat();
    Array2::from_shape_vec((items, window * width), windows).expect("it has that size")
}

/// The transpose of `unfold`: adds up what each window says of each of its rows.
fn fold(windows: &Array2<f32>, window: usize) -> Array2<f32> {
    let (items, width) = (windows.nrows(), windows.ncols() / window);
    let mut padded = Array2::zeros((items + window - 1, width));
    for (place, part) in windows.axis_chunks_iter(Axis(1), width).enumerate() {
        (padded.slice_mut(s![place..place + items, ..])).scaled_add(1.0, &part);
    }
    padded.slice_move(s![window / 2..window / 2 + items, ..])
}

/// Each column's mean, and its standard deviation or a small number if that is more.
fn statistics(rows: ArrayView2<f32>) -> (Array1<f32>, Array1<f32>) {
    let count = rows.nrows() as f32;
    let means = rows.fold_axis(Axis(0), 0.0, |sum, x| sum + x) / count;
    let mut squares = Array1::<f32>::zeros(rows.ncols());
    for row in rows.outer_iter() {
        squares += &(&row - &means).mapv_into(|x| x * x);
    }
    (means, squares.mapv(|sum| (sum / count).sqrt().max(1e-4)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The class of each item is the order of two values in the vector of the item before.
    #[test]
    fn it_keeps_what_tells_a_neighbours_class() {
        let mut count = 0.0;
        let mut noise = || {
            count += 1.0;
            libm::sin(count * count) as f32
        };
        let vectors = Vec::from_iter((0..400 * 5).map(|_| 100.0 + 10.0 * noise()));
        let truths = Vec::from_iter(vectors.chunks(5).map(|x| x[0] > x[3]));
        let classes = Vec::from_iter(
            [9].into_iter()
                .chain(truths[..399].iter().map(|&t| t.into())),
        );
        let settings = Settings {
            shape: Shape {
                inputs: 5,
                hidden: 16,
                outputs: 1,
            },
            window: 3,
            head_hidden: 8,
            classes: vec![2],
            dropout: 0.0,
            decay: 0.01,
        };
        let isa = Isa::current().unwrap();
        let mut fitting = Fitting::new(isa, settings.clone(), &vectors, &mut noise);
        (0..300).for_each(|_| fitting.step(vectors.clone(), &[&classes], 0.02, &mut noise));
        let network = fitting.finish(&vectors, 50.0, 7.0);

        let outputs = network.apply(Rounding::Fused(isa), &vectors);
        let agreeing = outputs
            .iter()
            .zip(truths)
            .filter(|(x, truth)| (**x > 50.0) == *truth)
            .count();
        assert!(!(40..360).contains(&agreeing), "{agreeing}");
        let (means, deviations) = statistics(outputs.view());
        assert!((means[0] - 50.0).abs() < 0.01 && (deviations[0] - 7.0).abs() < 0.01);

        let bytes = network.to_bytes();
        assert_eq!(Network::from_bytes(settings.shape, &bytes), Some(network));
        assert_eq!(Network::from_bytes(settings.shape, &bytes[4..]), None);
    }
}
