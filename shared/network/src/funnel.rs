//! A network that narrows each item of a sequence from a wide vector to a few values.
//!
//! It is fitted under a head that reads a window of those values and tells the middle item's
//! class. The head is then thrown away.

use kernel::Isa;
use kernel::dense::product;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::adam::Moments;

/// Inputs, one hidden layer of rectified units, and linear outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Funnel([Layer; 2]);

/// A row of biases, and then a row of weights for each input.
#[derive(Clone, Debug, PartialEq)]
struct Layer(Array2<f32>);

#[derive(Clone, Copy)]
pub struct FunnelSettings {
    pub hidden: usize,
    pub outputs: usize,
    /// Items that the head reads; odd.
    pub window: usize,
    pub classes: usize,
    /// The share of hidden units that a step leaves out, drawn afresh for each item.
    pub dropout: f32,
    /// Each step shrinks the weights by this times its rate.
    pub decay: f32,
}

impl Funnel {
    /// `None` unless there is a finite weight for each that these sizes call for.
    pub fn from_weights([inputs, hidden, outputs]: [usize; 3], weights: &[f32]) -> Option<Self> {
        let rows = inputs.checked_add(1).filter(|_| inputs > 0)?;
        let (first, second) = weights.split_at_checked(rows.checked_mul(hidden)?)?;
        let layer = |shape, weights: &[f32]| {
            let layer = Array2::from_shape_vec(shape, weights.into()).ok()?;
            layer.iter().all(|w| w.is_finite()).then_some(Layer(layer))
        };
        Some(Self([
            layer((rows, hidden), first)?,
            layer((hidden + 1, outputs), second)?,
        ]))
    }

    pub fn weights(&self) -> impl Iterator<Item = f32> {
        self.0.iter().flat_map(|layer| layer.0.iter().copied())
    }

    /// From items x inputs to items x outputs. No item's values depend on the others.
    pub fn apply(&self, isa: Isa, vectors: &[f32]) -> Vec<f32> {
        let [first, second] = &self.0;
        let hidden = first.apply(isa, rows(vectors, first.0.nrows() - 1));
        let outputs = second.apply(isa, hidden.mapv_into(rectify).view());
        outputs.into_iter().collect()
    }
}

impl Layer {
    fn new(inputs: usize, outputs: usize, uniform: &mut dyn FnMut() -> f32) -> Self {
        let spread = 1.0 / (inputs as f32).sqrt();
        Self(Array2::from_shape_simple_fn((inputs + 1, outputs), || {
            spread * uniform()
        }))
    }

    fn weights(&self) -> ArrayView2<'_, f32> {
        self.0.slice(s![1.., ..])
    }

    fn apply(&self, isa: Isa, inputs: ArrayView2<f32>) -> Array2<f32> {
        product(isa, inputs, self.weights()) + self.0.row(0)
    }

    /// Makes the layer take `x` as it took `(x - means) * scales`.
    fn absorb(&mut self, means: &Array1<f32>, scales: &Array1<f32>) {
        let (mut biases, mut weights) = self.0.multi_slice_mut((s![0, ..], s![1.., ..]));
        for ((mut row, &mean), &scale) in weights.outer_iter_mut().zip(means).zip(scales) {
            row *= scale;
            biases.scaled_add(-mean, &row);
        }
    }
}

pub struct FunnelFitting {
    isa: Isa,
    settings: FunnelSettings,
    /// They standardise the inputs.
    means: Array1<f32>,
    scales: Array1<f32>,
    /// The funnel's two, and the head.
    layers: [Layer; 3],
    moments: [Moments; 3],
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
        let layers = [
            Layer::new(inputs, settings.hidden, uniform),
            Layer::new(settings.hidden, settings.outputs, uniform),
            Layer::new(
                settings.window * settings.outputs,
                settings.classes,
                uniform,
            ),
        ];
        Self {
            isa,
            settings,
            means,
            scales: deviations.mapv(f32::recip),
            moments: layers.each_ref().map(|layer| Moments::new(layer.0.len())),
            layers,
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
        let (means, scales) = (self.means.to_vec(), self.scales.to_vec());
        for vector in vectors.chunks_mut(means.len()) {
            for ((x, mean), scale) in vector.iter_mut().zip(&means).zip(&scales) {
                *x = (*x - mean) * scale;
            }
        }
        let gradients = self.gradients(rows(&vectors, means.len()), classes, uniform);
        for ((layer, moments), gradient) in
            self.layers.iter_mut().zip(&mut self.moments).zip(gradients)
        {
            layer.0 *= 1.0 - rate * self.settings.decay;
            moments.step(
                layer.0.as_slice_mut().expect("it is whole"),
                &gradient,
                rate,
            );
        }
    }

    /// Of the mean cross-entropy, for each layer.
    fn gradients(
        &self,
        inputs: ArrayView2<f32>,
        classes: &[u8],
        uniform: &mut dyn FnMut() -> f32,
    ) -> [Vec<f32>; 3] {
        let (isa, [first, second, head]) = (self.isa, &self.layers);
        let FunnelSettings {
            outputs,
            window,
            dropout,
            ..
        } = self.settings;
        let (items, half, boost) = (classes.len(), window / 2, 1.0 / (1.0 - dropout));
        let mut hidden = first.apply(isa, inputs);
        for unit in &mut hidden {
            let is_kept = *unit > 0.0 && uniform() >= 2.0 * dropout - 1.0;
            *unit = if is_kept { *unit * boost } else { 0.0 };
        }
        let mut padded = Array2::zeros((items + 2 * half, outputs));
        (padded.slice_mut(s![half..half + items, ..])).assign(&second.apply(isa, hidden.view()));
        let windows = Array2::from_shape_fn((items, window * outputs), |(item, feature)| {
            padded[[item + feature / outputs, feature % outputs]]
        });

        let mut errors = head.apply(isa, windows.view());
        for (mut row, &class) in errors.outer_iter_mut().zip(classes) {
            crate::softmax(row.as_slice_mut().expect("it is whole"));
            match row.get_mut(usize::from(class)) {
                Some(own) => *own -= 1.0,
                None => row.fill(0.0),
            }
            row /= items as f32;
        }
        padded.fill(0.0);
        let window_errors = product(isa, errors.view(), head.weights().t());
        for (place, part) in window_errors.axis_chunks_iter(Axis(1), outputs).enumerate() {
            (padded.slice_mut(s![place..place + items, ..])).scaled_add(1.0, &part);
        }
        let output_errors = padded.slice(s![half..half + items, ..]);
        let mut hidden_errors = product(isa, output_errors, second.weights().t());
        hidden_errors.zip_mut_with(&hidden, |error, &unit| {
            *error *= if unit > 0.0 { boost } else { 0.0 };
        });
        [
            gradient(isa, inputs, hidden_errors.view()),
            gradient(isa, hidden.view(), output_errors),
            gradient(isa, windows.view(), errors.view()),
        ]
    }

    /// Scales the outputs alike, so that over `sample` each has the mean `centre` and the widest has
    /// the standard deviation `spread`.
    pub fn finish(self, sample: &[f32], centre: f32, spread: f32) -> Funnel {
        let [mut first, second, _] = self.layers;
        first.absorb(&self.means, &self.scales);
        let mut funnel = Funnel([first, second]);
        let outputs = funnel.apply(self.isa, sample);
        let (means, deviations) = statistics(rows(&outputs, self.settings.outputs));
        let scale = spread / deviations.fold(0.0, |a, &b| b.max(a));
        let last = &mut funnel.0[1].0;
        *last *= scale;
        (last.row_mut(0)).zip_mut_with(&means, |bias, mean| *bias += centre - scale * mean);
        funnel
    }
}

fn rectify(unit: f32) -> f32 {
    if unit > 0.0 { unit } else { 0.0 }
}

fn rows(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("the rows are whole")
}

/// In the order of a layer's biases and weights.
fn gradient(isa: Isa, inputs: ArrayView2<f32>, errors: ArrayView2<f32>) -> Vec<f32> {
    let biases = errors.fold_axis(Axis(0), 0.0, |sum, error| sum + error);
    let weights = product(isa, inputs.t(), errors);
    [&biases.to_vec(), weights.as_slice().expect("it is new")].concat()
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

    /// The class of each item is the exclusive or of two signs in the vector of the item before.
    #[test]
    fn it_keeps_what_tells_a_neighbours_class() {
        let mut count = 0.0;
        let mut noise = || {
            count += 1.0;
            libm::sin(count * count) as f32
        };
        let vectors = Vec::from_iter((0..400 * 5).map(|_| 100.0 + 10.0 * noise()));
        let truths = Vec::from_iter(vectors.chunks(5).map(|x| (x[0] > 100.0) != (x[3] > 100.0)));
        let classes = Vec::from_iter(
            [9].into_iter()
                .chain(truths[..399].iter().map(|&t| t.into())),
        );
        let settings = FunnelSettings {
            hidden: 16,
            outputs: 1,
            window: 3,
            classes: 2,
            dropout: 0.1,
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
        assert!(!(20..380).contains(&agreeing), "{agreeing}");
        let (means, deviations) = statistics(rows(&outputs, 1));
        assert!((means[0] - 50.0).abs() < 0.01 && (deviations[0] - 7.0).abs() < 0.01);

        let weights = Vec::from_iter(funnel.weights());
        assert_eq!(Funnel::from_weights([5, 16, 1], &weights), Some(funnel));
        assert_eq!(Funnel::from_weights([5, 16, 1], &weights[1..]), None);
    }
}
