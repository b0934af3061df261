use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::Isa;
use crate::vector::Routine;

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

/// In AVX-512's shape, which not every machine that runs the tests has.
fn on_sixteen_lanes(routine: impl Routine) {
    // SAFETY: plain arrays need no instruction set.
    unsafe { routine.run::<[u32; 16], 8>() };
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

fn apply(
    isa: Isa,
    integers: Integers,
    input: &[Lanes],
    weights: &[f32],
    centre: f32,
) -> Vec<Lanes> {
    let (inputs, outputs) = (input.len(), weights.len() / input.len());
    let (biases, centre) = (vec![0.25; outputs], vec![centre; inputs]);
    let mut packed = vec![0; Linear::size(integers, inputs, outputs)];
    let weights = bytemuck::cast_slice(weights);
    Linear::pack(isa, integers, weights, &biases, Some(&centre), &mut packed);
    let linear = Linear::new(integers, &packed, inputs);
    let (mut rounded, mut output) = (Rounded::default(), vec![Lanes::default(); outputs]);
    linear.round(isa, &mut input.to_vec(), &mut rounded);
    linear.apply(isa, [(&rounded, &mut output[..])], |from, to| {
        to.copy_from_slice(from)
    });
    output
}

fn check_linear(input: &[Lanes], weights: &[f32], centre: f32) {
    for (integers, tolerance) in [(Integers::Bytes, 0.02), (Integers::Shorts, 1e-3)] {
        let found = everywhere(|isa| apply(isa, integers, input, weights, centre));
        assert_near(&found, input, weights, 0.25, tolerance);
    }
}

#[test]
fn a_linear_layer_is_near_the_exact_one() {
    for (inputs, outputs) in [(8, 8), (16, 16), (72, 40), (320, 8), (480, 8), (1280, 72)] {
        let weights: Vec<_> = std::iter::repeat_with(noise(1))
            .take(inputs * outputs)
            .collect();
        check_linear(&tile(inputs, noise(2)), &weights, 0.1);
    }
}

#[test]
fn bytes_give_the_same_on_sixteen_lanes() {
    for inputs in [24, 320, 1280] {
        let (isa, input) = (Isa::fastest(), tile(inputs, noise(9)));
        let weights = Vec::from_iter(std::iter::repeat_with(noise(10)).take(inputs * GROUP));
        let centre = vec![0.1; inputs];
        let mut group = vec![[0; GROUP]; byte_product::lines(inputs) + TRAILER];
        byte_product::pack(
            isa,
            bytemuck::cast_slice(&weights),
            &[0.25; GROUP],
            &centre,
            &mut group,
        );
        let (mut rounded, mut output) = (Rounded::default(), [Lanes::default(); GROUP]);
        on_sixteen_lanes(bytes::Round {
            tile: &mut input.clone(),
            centre: Some(&centre),
            rounded: &mut rounded,
        });
        on_sixteen_lanes(byte_product::Product {
            input: &rounded,
            group: &group,
            output: &mut output,
        });
        assert_eq!(apply(isa, Integers::Bytes, &input, &weights, 0.1), output);
    }
}

#[test]
fn shorts_give_the_same_on_sixteen_lanes_with_and_without_pairing() {
    for (inputs, paired) in [(8, true), (72, true), (72, false), (328, true)] {
        let (isa, input) = (Isa::fastest(), tile(inputs, noise(11)));
        let weights = Vec::from_iter(std::iter::repeat_with(noise(12)).take(inputs * GROUP));
        let mut group = vec![[0; GROUP]; inputs / 2 + TRAILER];
        short_product::pack_group(bytemuck::cast_slice(&weights), &[0.25; GROUP], &mut group);
        let (mut rounded, mut output) = (Rounded::default(), [Lanes::default(); GROUP]);
        rounded.set_shorts(isa, &input);
        on_sixteen_lanes(short_product::Product {
            input: &rounded,
            group: &group,
            paired,
            output: &mut output,
        });
        assert_eq!(apply(isa, Integers::Shorts, &input, &weights, 0.0), output);
    }
}

#[test]
fn parallel_rows_do_not_overflow_and_zero_rows_give_the_bias() {
    for inputs in [8, 24, 128, 5120] {
        for (x, z) in [(3.0, 7.0), (3.0, -7.0), (0.0, 1.0), (1.0, 0.0)] {
            check_linear(&tile(inputs, || x), &vec![z; inputs * GROUP], 0.0);
        }
        // Each sample meets itself or its opposite, which reaches the bound on every span's sum.
        let input = tile(inputs, noise(7));
        let sign = |lane: usize| [1.0, -1.0][lane % 2];
        let rows = (0..LANES).flat_map(|lane| input.iter().map(move |x| sign(lane) * x[lane]));
        check_linear(&input, &Vec::from_iter(rows), 0.0);
    }
}

#[test]
fn rows_that_the_transform_gathers_into_two_neighbours_do_not_saturate() {
    // A unit vector's transform is a column of the matrix, whose rows it gathers.
    let mut matrix = vec![vec![Lanes::default(); 128]; 128];
    for (feature, column) in matrix.iter_mut().enumerate() {
        column[feature] = Lanes([1.0; LANES]);
        // SAFETY: plain arrays need no instruction set.
        unsafe { hadamard::transform::<[u32; 4]>(column, None) };
    }
    let row = Vec::from_iter(matrix.iter().map(|column| column[0][0] + column[1][0]));
    let input = Vec::from_iter(row.iter().map(|&x| Lanes([x; LANES])));
    check_linear(&input, &row.repeat(GROUP), 0.0);
}

#[test]
fn attention_is_near_the_exact_one_and_keeps_to_its_chain() {
    let (head_width, width, mut value) = (24, 48, noise(8));
    let floats = Vec::from_iter((0..3).map(|_| tile(3 * width, || 2.0 * value().clamp(-3.0, 3.0))));
    let at =
        |token: usize, feature: usize| f64::from(floats[token / LANES][feature][token % LANES]);
    for chain in [32..33, 35..46, 5..91, 0..96, 63..65] {
        let found = everywhere(|isa| {
            let mut tiles = Vec::from_iter(floats.iter().map(|_| Heads::default()));
            for (heads, tile) in tiles.iter_mut().zip(&floats) {
                heads.set(isa, tile, head_width);
            }
            let mut output = vec![Lanes::default(); width];
            let mut wide = output.clone();
            attend(isa, &tiles, 1, chain.clone(), &mut output);
            on_sixteen_lanes(attention::Attention::new(
                &tiles,
                1,
                chain.clone(),
                &mut wide,
            ));
            assert_eq!(wide, output);
            output
        });
        for (query, feature) in (LANES..2 * LANES).flat_map(|q| (0..width).map(move |f| (q, f))) {
            let head = feature / head_width * head_width;
            let share = |key| {
                let products = (head..head + head_width).map(|f| at(query, f) * at(key, width + f));
                (products.sum::<f64>() / (head_width as f64).sqrt()).exp()
            };
            let mixed = chain
                .clone()
                .map(|key| share(key) * at(key, 2 * width + feature));
            let exact = mixed.sum::<f64>() / chain.clone().map(share).sum::<f64>();
            let found = f64::from(found[feature][query % LANES]);
            match chain.contains(&query) {
                true => assert!((found - exact).abs() < 0.015, "{found} for {exact}"),
                false => assert_eq!(found, 0.0),
            }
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
