use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::Isa;

/// From -1 to 1, but for a few outliers, as a language model's activations have.
fn noise(seed: u64) -> impl FnMut() -> f32 {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    move || random.random_range(-1.0..1.0) * if random.random_bool(0.01) { 50.0 } else { 1.0 }
}

fn tile(features: usize, mut value: impl FnMut() -> f32) -> Vec<Lanes> {
    (0..features).map(|_| Lanes::from_fn(|_| value())).collect()
}

/// What every instruction set gives, which must be one thing.
fn everywhere(compute: impl Fn(Isa) -> Vec<Lanes>) -> Vec<Lanes> {
    let bits = |tile: &[Lanes]| Vec::from_iter(tile.iter().map(|x| x.0.map(f32::to_bits)));
    let fastest = compute(Isa::fastest());
    for isa in Isa::available() {
        assert_eq!(bits(&compute(isa)), bits(&fastest), "{isa}");
    }
    fastest
}

/// Each output is within `tolerance` of the product of the two rows' lengths.
fn assert_near(outputs: &[Lanes], input: &[Lanes], weights: &[f32], bias: f32, tolerance: f64) {
    for (output, row) in outputs.iter().zip(weights.chunks(input.len())) {
        for lane in 0..LANES {
            let pairs = (input.iter().zip(row)).map(|(x, &z)| (f64::from(x[lane]), f64::from(z)));
            let [dot, xx, zz] = pairs.fold([0.0; 3], |[dot, xx, zz], (x, z)| {
                [dot + x * z, xx + x * x, zz + z * z]
            });
            let error = (f64::from(output[lane] - bias) - dot).abs();
            assert!(error <= tolerance * (xx * zz).sqrt(), "{error} in {dot}");
        }
    }
}

fn check_linear(input: &[Lanes], weights: &[f32]) {
    let (inputs, outputs) = (input.len(), weights.len() / input.len());
    let bytes: Vec<_> = weights.iter().map(|weight| weight.to_le_bytes()).collect();
    let found = everywhere(|isa| {
        let mut packed = vec![0; Linear::size(inputs, outputs)];
        Linear::pack(isa, &bytes, &vec![0.25; outputs], &mut packed);
        let (mut rounded, mut output) = (Rounded::default(), vec![Lanes::default(); outputs]);
        rounded.set(isa, input);
        Linear::new(&packed, inputs).apply(isa, [(&rounded, &mut output[..])]);
        output
    });
    assert_near(&found, input, weights, 0.25, 1e-3);
}

#[test]
fn a_linear_layer_is_near_the_exact_one() {
    for (inputs, outputs) in [(2, 8), (4, 16), (6, 8), (70, 40), (1280, 72)] {
        let weights: Vec<_> = std::iter::repeat_with(noise(1))
            .take(inputs * outputs)
            .collect();
        check_linear(&tile(inputs, noise(2)), &weights);
    }
}

#[test]
fn parallel_rows_do_not_overflow_and_zero_rows_give_the_bias() {
    for inputs in [2, 8, 10, 5120] {
        for (x, z) in [(3.0, 7.0), (3.0, -7.0), (0.0, 1.0), (1.0, 0.0)] {
            check_linear(&tile(inputs, || x), &vec![z; inputs * GROUP]);
        }
    }
}

#[test]
fn float_products_add_to_their_outputs() {
    let input = tile(21, noise(3));
    let weights: Vec<_> = std::iter::repeat_with(noise(4)).take(21 * 24).collect();
    let matrix = Strided {
        values: &weights,
        per_input: 1,
        per_output: 21,
    };
    let found = everywhere(|isa| {
        let mut outputs = tile(24, || 0.5);
        add_products(isa, &input, matrix, &mut outputs);
        outputs
    });
    assert_near(&found, &input, &weights, 0.5, 1e-6);
}

#[test]
fn exponentials_give_a_softmax() {
    let scores = tile(50, noise(5));
    let found = everywhere(|isa| {
        let mut values = scores.clone();
        let totals = exponentiate(isa, &mut values, 2.0);
        values.push(totals);
        values
    });
    for lane in 0..LANES {
        let exact = |x: &Lanes| (2.0 * f64::from(x[lane])).exp();
        let total: f64 = scores.iter().map(exact).sum();
        for (score, value) in scores.iter().zip(&found) {
            assert!((f64::from(value[lane] / found[50][lane]) - exact(score) / total).abs() < 1e-6);
        }
    }
}

#[test]
fn a_matrix_product_takes_any_shape_and_layout() {
    let mut whole = noise(6);
    // Small integers, so that every order of summing is exact.
    let mut matrix =
        |shape| ndarray::Array2::from_shape_simple_fn(shape, || (4.0 * whole()).round());
    for (rows, inner, columns) in [(1, 1, 1), (70, 9, 33), (32, 40, 3), (0, 2, 2), (2, 0, 2)] {
        let (plain, turned) = (matrix((rows, inner)), matrix((inner, rows)));
        let (wide, right) = (matrix((rows, 2 * inner)), matrix((columns, inner)));
        for left in [plain.view(), turned.t(), wide.slice(ndarray::s![.., ..;2])] {
            for isa in Isa::available() {
                assert_eq!(product(isa, left, right.t()), left.dot(&right.t()));
            }
        }
    }
}
