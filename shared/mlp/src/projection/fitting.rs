//! A projection is fitted under a head: a second network, which reads a window of its values and
//! tells the middle item's class. The head is then thrown away.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use simd::Isa;

use super::{Layout, Projection};
use crate::adam::Adam;
use crate::muon::Muon;
use crate::network::rows;
use crate::trainer::{Trainer, cross_entropy_errors};
use crate::windows::Window;
use crate::{MuonSettings, Network, Rounding, Shape};

#[derive(Clone)]
pub struct Settings {
    pub layout: Layout,
    /// Items that the head reads, an odd number, and its hidden units.
    pub window: usize,
    pub head_hidden: usize,
    /// Of each question that the head answers.
    pub classes: Vec<usize>,
    /// The share of the inputs that a step leaves out, and that of each item's hidden units.
    pub input_dropout: f32,
    pub dropout: f32,
    /// Each step shrinks the weights by this times its rate.
    pub decay: f32,
    /// If it moves the weights of all layers but the last, in Adam's place.
    pub muon: Option<MuonSettings>,
}

pub struct Fitting {
    isa: Isa,
    settings: Settings,
    /// They standardise the inputs.
    means: Array1<f32>,
    scales: Array1<f32>,
    body: Projection,
    adam: Adam,
    muon: Option<Muon>,
    head: Trainer,
}

impl Fitting {
    /// `sample` holds some of the vectors. `uniform` draws from -1 to 1.
    pub fn new(
        isa: Isa,
        settings: Settings,
        sample: &[f32],
        uniform: &mut dyn FnMut() -> f32,
    ) -> Self {
        let layout = settings.layout.clone();
        let (means, deviations) = statistics(rows(sample, layout.shape.inputs));
        let head = Shape {
            inputs: settings.window * layout.shape.outputs,
            hidden: settings.head_hidden,
            outputs: settings.classes.iter().sum(),
        };
        let mut layer = |size: (usize, usize)| {
            let spread = 1.0 / ((size.0 - 1) as f32).sqrt();
            Array2::from_shape_simple_fn(size, || spread * uniform())
        };
        let layers = Vec::from_iter(layout.layers().into_iter().map(&mut layer));
        let muons = settings.muon.map_or(0, |_| layers.len() - 1);
        let adams = layers
            .iter()
            .enumerate()
            .map(|(place, layer)| (if place < muons { 1 } else { layer.nrows() }, layer.ncols()));
        Self {
            isa,
            means,
            scales: deviations.mapv(f32::recip),
            adam: Adam::of_first_rows(adams),
            muon: (settings.muon).map(|own| Muon::new(own, &layers[..muons])),
            body: Projection { layout, layers },
            head: Trainer::new(Network(head.layers().map(layer)), Rounding::Fused(isa)),
            settings,
        }
    }

    /// One step on sequences of these lengths, end to end. `labels` has the items' classes
    /// for each question; one that is out of range is no label.
    pub fn step(
        &mut self,
        mut vectors: Vec<f32>,
        lengths: &[usize],
        labels: &[&[u8]],
        rate: f32,
        uniform: &mut dyn FnMut() -> f32,
    ) {
        // A step draws a hundred thousand times, so `uniform` only seeds a cheaper generator.
        let mut state = u64::from(uniform().to_bits());
        let means = self.means.to_vec();
        let mut gain = gains(&mut state, self.settings.input_dropout);
        let scales = Vec::from_iter(self.scales.iter().map(move |scale| scale * gain()));
        for vector in vectors.chunks_mut(means.len()) {
            for ((x, mean), scale) in vector.iter_mut().zip(&means).zip(&scales) {
                *x = (*x - mean) * scale;
            }
        }
        let (rounding, dropout) = (Rounding::Fused(self.isa), self.settings.dropout);
        let (inputs, mut kept) = (rows(&vectors, means.len()), Vec::new());
        let sums = rounding.apply(&self.body.layers[0], inputs);
        let gain = gains(&mut state, dropout);
        let outputs = (self.body).forward(rounding, sums, lengths, gain, |units| kept.push(units));

        let share = 1.0 - rate * self.settings.decay;
        let decay = |weight: &mut f32, _: &mut f32| *weight *= share;
        let (errors, gradients) = self.ask_head(&outputs, labels);
        self.head.step(gradients, rate, decay);
        let boost = 1.0 / (1.0 - dropout);
        let gradients =
            (self.body).backward(rounding, inputs, lengths, &kept, boost, errors.view());
        if let Some(muon) = &mut self.muon {
            muon.step(self.isa, &mut self.body.layers, &gradients, rate, share);
        }
        (self.adam).step(&mut self.body.layers, &gradients, rate, decay);
    }

    /// The errors of the projection's outputs, and the head's own gradients.
    fn ask_head(&self, outputs: &Array2<f32>, labels: &[&[u8]]) -> (Array2<f32>, [Array2<f32>; 2]) {
        let (rounding, head) = (Rounding::Fused(self.isa), &self.head.network);
        let window = Window {
            items: self.settings.window,
            dilation: 1,
            lengths: &[outputs.nrows()],
        };
        let windows = window.unfold(outputs);
        let (hidden, mut errors) = head.forward(rounding, windows.view());
        let mut first = 0;
        for (classes, labels) in self.settings.classes.iter().zip(labels) {
            cross_entropy_errors(errors.slice_mut(s![.., first..first + classes]), labels);
            first += classes;
        }
        errors /= outputs.nrows() as f32;
        let (blame, gradients) = self.head.backward(windows.view(), &hidden, errors.view());
        (
            window.fold(&rounding.blame(&head.0[0], blame.view())),
            gradients,
        )
    }

    /// Scales the outputs alike, so that over `sample` each has the mean `centre` and the widest has
    /// the standard deviation `spread`.
    pub fn finish(self, sample: &[f32], centre: f32, spread: f32) -> Projection {
        let mut body = self.body;
        // The first layer takes over the standardising.
        let (mut biases, mut weights) = body.layers[0].multi_slice_mut((s![0, ..], s![1.., ..]));
        for ((mut row, mean), scale) in weights.outer_iter_mut().zip(self.means).zip(self.scales) {
            row *= scale;
            biases.scaled_add(-mean, &row);
        }
        let outputs = body.apply(self.isa, [sample.into()].into_iter());
        let (means, deviations) = statistics(outputs.view());
        let scale = spread / deviations.fold(0.0, |a, &b| b.max(a));
        let last = body.layers.last_mut().expect("there is a last layer");
        *last *= scale;
        (last.row_mut(0)).zip_mut_with(&means, |bias, mean| *bias += centre - scale * mean);
        body
    }
}

/// Zero with the probability `dropout`, and otherwise as much more than one as keeps the mean.
fn gains(state: &mut u64, dropout: f32) -> impl FnMut() -> f32 {
    let boost = 1.0 / (1.0 - dropout);
    let least = (f64::from(dropout) * u64::MAX as f64) as u64;
    move || {
        *state =
            (state.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1_442_695_040_888_963_407);
        f32::from(u8::from(*state >= least)) * boost
    }
}

/// Each column's mean, and its standard deviation or a small number if that is more.
pub(super) fn statistics(rows: ArrayView2<f32>) -> (Array1<f32>, Array1<f32>) {
    let count = rows.nrows() as f32;
    let means = rows.fold_axis(Axis(0), 0.0, |sum, x| sum + x) / count;
    let mut squares = Array1::<f32>::zeros(rows.ncols());
    for row in rows.outer_iter() {
        squares += &(&row - &means).mapv_into(|x| x * x);
    }
    (means, squares.mapv(|sum| (sum / count).sqrt().max(1e-4)))
}
