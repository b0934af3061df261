//! A funnel is fitted under a head: a second network, which reads a window of the funnel's outputs
//! and tells the middle item's class. The head is then thrown away.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use simd::Isa;
use simd::dense::product;

use super::{Funnel, rows};
use crate::adam::Moments;

#[derive(Clone, Copy)]
pub struct FunnelSettings {
    pub hidden: usize,
    pub outputs: usize,
    /// Items that the head reads, an odd number, and its hidden units.
    pub window: usize,
    pub head_hidden: usize,
    pub classes: usize,
    /// The share of the inputs that a step leaves out, and of each item's hidden units.
    pub dropout: f32,
    /// Each step shrinks the weights by this times its rate.
    pub decay: f32,
}

pub struct FunnelFitting {
    isa: Isa,
    settings: FunnelSettings,
    /// They standardise the inputs.
    means: Array1<f32>,
    scales: Array1<f32>,
    /// The funnel and the head.
    networks: [Funnel; 2],
    moments: [[Moments; 2]; 2],
}

impl FunnelFitting {
    /// `sample` holds some of the vectors. `uniform` draws from -1 to 1.
    pub fn new(
        isa: Isa,
        settings: FunnelSettings,
        sample: &[f32],
        inputs: usize,
        uniform: &mut dyn FnMut() -> f32,
    ) -> Self {
        let (means, deviations) = statistics(rows(sample, inputs));
        let head = [
            settings.window * settings.outputs,
            settings.head_hidden,
            settings.classes,
        ];
        let networks = [[inputs, settings.hidden, settings.outputs], head]
            .map(|sizes| Funnel::new(sizes, uniform));
        let moments = |network: &Funnel| network.0.each_ref().map(|l| Moments::new(l.0.len()));
        Self {
            isa,
            settings,
            means,
            scales: deviations.mapv(f32::recip),
            moments: networks.each_ref().map(moments),
            networks,
        }
    }

    /// One step of Adam on a run of items. An item whose class is out of range only feeds its
    /// neighbours' windows.
    pub fn step(
        &mut self,
        mut vectors: Vec<f32>,
        classes: &[u8],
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
        let (isa, [funnel, head]) = (self.isa, &self.networks);
        let inputs = rows(&vectors, means.len());
        let (hidden, outputs) = funnel.forward(isa, inputs, gain);
        let windows = unfold(&outputs, self.settings.window);
        let (head_hidden, scores) = head.forward(isa, windows.view(), || 1.0);
        let errors = cross_entropy_errors(scores, classes);

        let (blame, head_gradients) =
            head.backward(isa, windows.view(), &head_hidden, 1.0, errors.view());
        let errors = fold(
            &product(isa, blame.view(), head.0[0].weights().t()),
            self.settings.window,
        );
        let (_, gradients) = funnel.backward(isa, inputs, &hidden, boost, errors.view());

        let layers = self.networks.iter_mut().flat_map(|network| &mut network.0);
        let steps = (self.moments.as_flattened_mut().iter_mut())
            .zip(gradients.iter().chain(&head_gradients));
        for (layer, (moments, gradient)) in layers.zip(steps) {
            layer.0 *= 1.0 - rate * self.settings.decay;
            moments.step(layer.0.as_slice_mut().expect("it is whole"), gradient, rate);
        }
    }

    /// Scales the outputs alike, so that over `sample` each has the mean `centre` and the widest has
    /// the standard deviation `spread`.
    pub fn finish(self, sample: &[f32], centre: f32, spread: f32) -> Funnel {
        let [mut funnel, _] = self.networks;
        funnel.0[0].absorb(&self.means, &self.scales);
        let outputs = funnel.apply(self.isa, sample);
        let (means, deviations) = statistics(rows(&outputs, self.settings.outputs));
        let scale = spread / deviations.fold(0.0, |a, &b| b.max(a));
        let last = &mut funnel.0[1].0;
        *last *= scale;
        (last.row_mut(0)).zip_mut_with(&means, |bias, mean| *bias += centre - scale * mean);
        funnel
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

/// The gradient of the mean cross-entropy with respect to the scores.
fn cross_entropy_errors(mut scores: Array2<f32>, classes: &[u8]) -> Array2<f32> {
    for (mut row, &class) in scores.outer_iter_mut().zip(classes) {
        crate::softmax(row.as_slice_mut().expect("it is whole"));
        match row.get_mut(usize::from(class)) {
            Some(own) => *own -= 1.0,
            None => row.fill(0.0),
        }
    }
    scores / classes.len() as f32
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
        let settings = FunnelSettings {
            hidden: 16,
            outputs: 1,
            window: 3,
            head_hidden: 8,
            classes: 2,
            dropout: 0.0,
            decay: 0.01,
        };
        let isa = Isa::current().unwrap();
        let mut fitting = FunnelFitting::new(isa, settings, &vectors, 5, &mut noise);
        (0..300).for_each(|_| fitting.step(vectors.clone(), &classes, 0.02, &mut noise));
        let funnel = fitting.finish(&vectors, 50.0, 7.0);

        let outputs = funnel.apply(isa, &vectors);
        let agreeing = outputs
            .iter()
            .zip(truths)
            .filter(|(x, truth)| (**x > 50.0) == *truth)
            .count();
        assert!(!(40..360).contains(&agreeing), "{agreeing}");
        let (means, deviations) = statistics(rows(&outputs, 1));
        assert!((means[0] - 50.0).abs() < 0.01 && (deviations[0] - 7.0).abs() < 0.01);

        let weights = Vec::from_iter(funnel.weights());
        assert_eq!(Funnel::from_weights([5, 16, 1], &weights), Some(funnel));
        assert_eq!(Funnel::from_weights([5, 16, 1], &weights[1..]), None);
    }
}
