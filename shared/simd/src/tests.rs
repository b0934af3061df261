use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

/// Sums and matrix of one kernel, with or without Winograd's pairing.
fn compute(mut kernel: Kernel, paired: bool, weights: &[[f64; 2]]) -> (Vec<[f64; 2]>, Vec<f32>) {
    kernel.layout.triples = if paired { kernel.layout.words / 3 } else { 0 };
    let samples: Vec<u32> = (0..weights.len() as u32).collect();
    let mut totals = vec![[0.0; 2]; weights.len()];
    kernel.accumulate(
        &kernel.pack(&samples),
        &kernel.pack(&samples),
        weights,
        &mut totals,
    );
    let mut matrix = Vec::new();
    let stride = kernel.matrix(&samples, &mut matrix);
    let matrix = matrix.chunks(stride).take(samples.len());
    (
        totals,
        matrix
            .flat_map(|row| row[..samples.len()].to_vec())
            .collect(),
    )
}

fn check(rows: Rows, gamma: f64, random: &mut ChaCha8Rng) {
    let weights: Vec<[f64; 2]> = (0..rows.len())
        .map(|_| [random.random_range(-1.0..1.0), 1.0])
        .collect();
    let naive = |i: usize, j: usize| {
        let differences = rows.row(i).zip(rows.row(j)).map(|(x, z)| (x - z) * (x - z));
        (-gamma * differences.sum::<f64>()).exp()
    };
    let expected: Vec<f64> = (0..rows.len().pow(2))
        .map(|at| naive(at / rows.len(), at % rows.len()))
        .collect();
    let scalar = Isa::available().last().unwrap();
    for precision in [Precision::Single, Precision::Double] {
        let kernel = |isa| Kernel::new(isa, rows, gamma, precision);
        let reference = compute(kernel(scalar), false, &weights);
        for isa in Isa::available() {
            assert!(compute(kernel(isa), false, &weights) == reference, "{isa}");
            if ["avx512", "scalar"].contains(&isa.to_string().as_str()) {
                assert!(
                    compute(kernel(isa), true, &weights) == reference,
                    "{isa}, paired"
                );
            }
        }
        let exact = precision == Precision::Double && !rows.is_real();
        for (total, expected) in reference.0.iter().zip(expected.chunks(rows.len())) {
            let sum: f64 = expected.iter().zip(&weights).map(|(k, w)| k * w[0]).sum();
            assert!((total[0] - sum).abs() < if exact { 1e-12 } else { 1e-5 });
        }
        for (&value, expected) in reference.1.iter().zip(&expected) {
            assert!((f64::from(value) - expected).abs() < 4e-7);
        }
    }
}

/// AVX2 sums eight products in 16 bits where a sample's eight bytes add up to 512 at most.
#[test]
fn sums_at_the_limit_of_sixteen_bits_are_exact() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    // The last width has more groups of words than a sample has marks for.
    for width in [16, 44, 560] {
        let mut values = Vec::new();
        for level in [0, 127, 63, 64] {
            values.extend(vec![level; width]);
        }
        for raised in 0..width.min(44) {
            values.extend((0..width).map(|feature| 64 + u8::from(feature == raised)));
        }
        for _ in 0..20 {
            values.extend((0..width).map(|_| [0, 20, 127][random.random_range(0..3)]));
        }
        let starts: Vec<usize> = (0..values.len()).step_by(width).collect();
        let offsets: Vec<usize> = (0..width).collect();
        let rows = Rows::new(&values, &starts, &offsets).unwrap();
        check(rows, 2.0 / width as f64, &mut random);
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn seven_bit_paths_equal_the_scalar_one_and_the_formula(
        count in 1..80usize, width in 1..270usize, power in -3.0..1.5f64, extremes: bool, seed: u64,
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut offsets: Vec<usize> = (0..width).map(|_| random.random_range(0..2 * width)).collect();
        if seed % 4 > 0 {
            offsets.sort();
        }
        let starts: Vec<usize> = (0..count).map(|row| row * 7).collect();
        let values: Vec<u8> = (0..=starts[count - 1] + offsets.iter().max().unwrap())
            .map(|_| if extremes { 127 * random.random_range(0..2u8) } else { random.random_range(0..128) })
            .collect();
        check(Rows::new(&values, &starts, &offsets).unwrap(), 10f64.powf(power), &mut random);
    }

    #[test]
    fn real_paths_equal_the_scalar_one_and_the_formula(
        count in 1..80usize, width in 1..20usize, power in -3.0..1.5f64, seed: u64,
    ) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let values: Vec<f32> = (0..count * width).map(|_| random.random_range(-1.0..1.0)).collect();
        check(Rows::real(&values, width).unwrap(), 10f64.powf(power), &mut random);
    }
}
