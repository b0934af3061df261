use super::fitting::statistics;
use super::*;
use crate::MuonSettings;

fn noise() -> impl FnMut() -> f32 {
    let mut count = 0.0;
    move || {
        count += 1.0;
        libm::sin(count * count) as f32
    }
}

fn layout(dilations: &[usize], bits: Bits) -> Layout {
    Layout {
        shape: Shape {
            inputs: 5,
            hidden: 16,
            outputs: 1,
        },
        dilations: dilations.into(),
        bits,
    }
}

/// Each item's class is the order of two values in the vector that lies `back` items before it.
/// Returns the items' outputs, and those orders.
fn fit(
    layout: Layout,
    window: usize,
    back: usize,
    muon: Option<MuonSettings>,
) -> (Array2<f32>, Vec<bool>) {
    let (mut noise, isa) = (noise(), Isa::current().unwrap());
    let vectors = Vec::from_iter((0..400 * 5).map(|_| 100.0 + 10.0 * noise()));
    let truths = Vec::from_iter(vectors.chunks(5).map(|x| x[0] > x[3]));
    let mut classes = vec![9; back];
    classes.extend(truths[..400 - back].iter().map(|&truth| u8::from(truth)));
    let settings = Settings {
        layout: layout.clone(),
        window,
        head_hidden: 8,
        classes: vec![2],
        input_dropout: 0.0,
        dropout: 0.0,
        decay: 0.01,
        muon,
    };
    let mut fitting = Fitting::new(isa, settings, &vectors, &mut noise);
    (0..300).for_each(|_| fitting.step(vectors.clone(), &[400], &[&classes], 0.02, &mut noise));
    let bytes = fitting.finish(&vectors, 50.0, 7.0).to_bytes();
    assert_eq!(Projection::from_bytes(layout.clone(), &bytes[4..]), None);
    let projection = Projection::from_bytes(layout, &bytes).unwrap();
    assert_eq!(projection.to_bytes(), bytes);

    let outputs = projection.apply(isa, vectors.chunks(35).map(Vec::from));
    assert_eq!(outputs, projection.apply(isa, [vectors].into_iter()));
    (outputs, truths)
}

fn assert_tells<'a>(outputs: impl Iterator<Item = &'a f32>, truths: Vec<bool>) {
    let agreeing = (outputs.zip(truths)).filter(|(x, truth)| (**x > 50.0) == *truth);
    let agreeing = agreeing.count();
    assert!(!(40..360).contains(&agreeing), "{agreeing}");
}

#[test]
fn it_keeps_what_tells_a_neighbours_class() {
    let (outputs, truths) = fit(layout(&[], Bits::ThirtyTwo), 3, 1, None);
    assert_tells(outputs.iter(), truths);
    let (means, deviations) = statistics(outputs.view());
    assert!((means[0] - 50.0).abs() < 0.01 && (deviations[0] - 7.0).abs() < 0.01);
}

#[test]
fn convolutions_bring_a_neighbours_values_to_the_item() {
    let (gain, period) = (2.0, 2);
    for (bits, muon) in [
        (Bits::Sixteen, None),
        (Bits::Eight, Some(MuonSettings { gain, period })),
    ] {
        let (outputs, truths) = fit(layout(&[1, 4], bits), 1, 4, muon);
        assert_tells(outputs.iter().skip(4), truths);
    }
}

#[test]
fn the_gradient_matches_finite_differences() {
    let (layout, mut noise, lengths) = (layout(&[1, 2], Bits::ThirtyTwo), noise(), [4, 2]);
    let layers = fill(&layout.layers(), [0.0].into_iter().cycle().take(9999)).unwrap();
    let mut projection = Projection { layout, layers };
    (projection.layers.iter_mut().flatten()).for_each(|weight| *weight = 0.3 * noise());
    let (inputs, rounding) = (
        Array2::from_shape_simple_fn((6, 5), noise),
        Rounding::Fused(Isa::fastest()),
    );
    let run = |projection: &Projection, keep: &mut dyn FnMut(Array2<f32>)| {
        let sums = rounding.apply(&projection.layers[0], inputs.view());
        (projection.forward(rounding, sums, &lengths, || 1.0, keep)).sum()
    };
    let (mut kept, errors) = (Vec::new(), Array2::ones((6, 1)));
    run(&projection, &mut |units| kept.push(units));
    let gradients =
        projection.backward(rounding, inputs.view(), &lengths, &kept, 1.0, errors.view());
    for (layer, gradient) in gradients.iter().enumerate() {
        for (index, expected) in gradient.indexed_iter().step_by(7) {
            let loss = |shift| {
                let mut moved = projection.clone();
                moved.layers[layer][index] += shift;
                run(&moved, &mut drop)
            };
            let found = (loss(2e-4) - loss(-2e-4)) / 4e-4;
            assert!((found - expected).abs() < 0.01, "{layer} {index:?}");
        }
    }
}
