//! Whole trainings, judged by a naive double-precision recomputation.

use std::sync::Mutex;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::cross_validate::cross_validate_on;
use crate::train::train_on;
use crate::*;

struct Data {
    values: Vec<u8>,
    starts: Vec<usize>,
    offsets: Vec<usize>,
    labels: Vec<u8>,
    classes: usize,
}

impl Data {
    /// Overlapping clouds. One row in eight repeats the row before under a random label, and
    /// the last class is rare.
    fn new(count: usize, width: usize, classes: usize, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (mut values, mut labels) = (Vec::new(), Vec::new());
        for row in 0..count {
            let common = random.random_range(0..(classes - 1).max(2));
            let label = if row < classes { row } else { common };
            labels.push(label as u8);
            if row % 8 == 7 {
                values.extend_from_within(values.len() - width..);
            } else {
                let shift = |feature: usize| if feature % classes == label { 30 } else { 0 };
                values.extend(
                    (0..width).map(|feature| random.random_range(0..98u8) + shift(feature)),
                );
            }
        }
        let starts = (0..count).map(|row| row * width).collect();
        Self {
            values,
            starts,
            offsets: (0..width).collect(),
            labels,
            classes,
        }
    }

    fn rows(&self) -> Rows<'_> {
        Rows::new(&self.values, &self.starts, &self.offsets).unwrap()
    }

    fn train(&self, params: Params) -> Result<Classifier, Error> {
        train(&self.rows(), &self.labels, self.classes, &params, &())
    }
}

fn params(c: f64, gamma: f64) -> Params {
    Params {
        c,
        gamma,
        tolerance: 1e-3,
    }
}

fn assert_optimal(classifier: &Classifier, rows: &Rows, labels: &[u8]) {
    let Params {
        c,
        gamma,
        tolerance,
    } = classifier.params();
    let points: Vec<Vec<f64>> = (0..rows.len()).map(|row| rows.row(row).collect()).collect();
    let decisions = classifier.decide(rows, rows).unwrap();
    for (pair, decisions) in classifier.pairs().iter().zip(decisions.columns()) {
        let (mut top, mut bottom, mut objective) = (f64::NEG_INFINITY, f64::INFINITY, 0.0);
        for (row, point) in points.iter().enumerate() {
            let term = |(other, coefficient): (usize, f64)| {
                let squares = point
                    .iter()
                    .zip(&points[other])
                    .map(|(x, z)| (x - z) * (x - z));
                coefficient * (-gamma * squares.sum::<f64>()).exp()
            };
            let sum: f64 = pair.coefficients().map(term).sum();
            assert!((sum - pair.rho() - decisions[row]).abs() < 0.5 * tolerance);
            let coefficient = pair.coefficient(row as u32);
            let (sign, low, high) = match usize::from(labels[row]) {
                class if class == pair.classes().0 => (1.0, 0.0, c),
                class if class == pair.classes().1 => (-1.0, -c, 0.0),
                _ => (0.0, 0.0, 0.0),
            };
            assert!((low..=high).contains(&coefficient));
            if coefficient < high {
                top = top.max(sign - sum);
            }
            if coefficient > low {
                bottom = bottom.min(sign - sum);
            }
            objective += coefficient * (0.5 * sum - sign);
        }
        assert!(top - bottom <= tolerance, "the gap is {}", top - bottom);
        assert!(top - tolerance <= -pair.rho() && -pair.rho() <= bottom + tolerance);
        assert!((objective - pair.objective()).abs() <= 1e-4 * objective.abs());
    }
    classifier.spot_check(rows, labels).unwrap();
    assert_eq!(
        Classifier::from_bytes(&classifier.to_bytes()).as_ref(),
        Ok(classifier)
    );
}

proptest! {
    #![proptest_config(Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn solutions_meet_the_kkt_conditions(
        count in 4..1200usize, width in 1..40usize, classes in 2..5usize,
        c in -2.0..4.0f64, gamma in -3.0..1.0f64, seed: u64,
    ) {
        let data = Data::new(count, width, classes, seed);
        let classifier = data.train(params(10f64.powf(c), 10f64.powf(gamma))).unwrap();
        assert_optimal(&classifier, &data.rows(), &data.labels);
    }

    #[test]
    fn solutions_on_real_values_meet_the_kkt_conditions(
        count in 4..700usize, width in 1..20usize, c in -2.0..2.0f64, gamma in -2.0..1.0f64, seed: u64,
    ) {
        let data = Data::new(count, width, 4, seed);
        let values: Vec<f32> = data.values.iter().map(|&value| f32::from(value) / 97.0 - 0.5).collect();
        let rows = Rows::real(&values, width).unwrap();
        let params = params(10f64.powf(c), 10f64.powf(gamma));
        assert_optimal(&train(&rows, &data.labels, 4, &params, &()).unwrap(), &rows, &data.labels);
    }

    #[test]
    fn damaged_bytes_never_panic(edits in prop::collection::vec((any::<usize>(), any::<u8>()), 1..4), cut: usize) {
        let data = Data::new(50, 6, 3, 1);
        let mut bytes = data.train(params(1.0, 1.0)).unwrap().to_bytes();
        let length = bytes.len();
        prop_assert!(Classifier::from_bytes(&bytes[..cut % length]).is_err());
        for (at, byte) in edits {
            bytes[at % length] = byte;
        }
        if let Ok(classifier) = Classifier::from_bytes(&bytes) {
            let _ = classifier.spot_check(&data.rows(), &data.labels);
        }
    }
}

#[test]
fn cross_validation_equals_training_without_each_fold() {
    // Rows, features, classes, folds, C and gamma: tiny, all bound, hard, and more folds than lanes.
    let cases = [
        (12, 2, 2, 3, 1.0, 1.0),
        (300, 5, 3, 10, 0.01, 0.1),
        (900, 16, 3, 10, 8.0, 0.5),
        (400, 4, 3, 4, 1000.0, 10.0),
        (500, 8, 5, 23, 2.0, 2.0),
    ];
    for (seed, (count, width, classes, fold_count, c, gamma)) in (0..).zip(cases) {
        let mut data = Data::new(count, width, classes, seed);
        data.labels[classes] = classes as u8 - 1;
        let folds: Vec<u8> = (0..count).map(|row| (row % fold_count) as u8).collect();
        let (rows, params) = (data.rows(), params(c, gamma));
        let on = |isa| cross_validate_on(isa, &rows, &data.labels, classes, &folds, &params);
        let found = on(Isa::fastest()).unwrap();
        assert!(Isa::available().all(|isa| on(isa).unwrap() == found));

        let mut clear = 0;
        for fold in 0..fold_count {
            let others = (0..count).filter(|row| row % fold_count != fold);
            let (starts, labels): (Vec<_>, Vec<_>) = others
                .map(|row| (data.starts[row], data.labels[row]))
                .unzip();
            let training = Rows::new(&data.values, &starts, &data.offsets).unwrap();
            let classifier = train(&training, &labels, classes, &params, &()).unwrap();
            let decisions = classifier.decide(&training, &rows).unwrap();
            for row in (fold..count).step_by(fold_count) {
                let values = decisions.row(row).to_vec();
                if values.iter().all(|value| value.abs() > 0.01) {
                    assert_eq!(
                        usize::from(found[row]),
                        vote(&values, classes),
                        "case {seed}"
                    );
                    clear += 1;
                }
            }
        }
        assert!(10 * clear > 8 * count, "case {seed} compares {clear} rows");
    }
}

#[test]
fn cross_validation_needs_each_class_in_two_folds() {
    let data = Data::new(20, 3, 3, 8);
    let folds: Vec<u8> = (0..20).map(|row| row % 4).collect();
    let error = cross_validate(&data.rows(), &data.labels, 3, &folds, &params(1.0, 1.0));
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("class 2 are in one fold")
    );
}

#[test]
fn threads_and_instruction_sets_give_the_same_bytes() {
    let data = Data::new(1500, 23, 3, 3);
    for params in [params(1.0, 0.5), params(3000.0, 2.0)] {
        let expected = data.train(params).unwrap();
        assert_optimal(&expected, &data.rows(), &data.labels);
        for (isa, threads) in Isa::available().zip([3, 1, 2]) {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let trained =
                pool.install(|| train_on(isa, &data.rows(), &data.labels, 3, &params, &()));
            assert!(trained.unwrap() == expected, "{isa}");
        }
    }
}

/// Holds processors that never run in one test, x86 and Arm, to the same result. If it has to
/// change, raise [`VERSION`].
#[test]
fn the_bytes_are_pinned() {
    let data = Data::new(1500, 23, 3, 3);
    let hash = [params(1.0, 0.5), params(3000.0, 2.0)]
        .into_iter()
        .flat_map(|params| data.train(params).unwrap().to_bytes())
        .fold(0u64, |hash, byte| {
            hash.wrapping_mul(1_000_003).wrapping_add(byte.into())
        });
    assert_eq!((VERSION, hash), (1, 8908970414770313191));
}

#[test]
fn a_query_does_not_depend_on_its_neighbours() {
    let data = Data::new(3000, 12, 3, 4);
    let classifier = data.train(params(1.0, 1.0)).unwrap();
    let all = classifier.decide(&data.rows(), &data.rows()).unwrap();
    let few = Rows::new(&data.values, &data.starts[45..48], &data.offsets).unwrap();
    assert_eq!(
        classifier.decide(&data.rows(), &few).unwrap(),
        all.slice(ndarray::s![45..48, ..])
    );
}

#[test]
fn support_vectors_alone_and_grouped_by_class_decide_alike() {
    let data = Data::new(1500, 12, 4, 9);
    let classifier = data.train(params(1.0, 1.0)).unwrap();
    let supports = classifier.pairs().iter().flat_map(Pair::coefficients);
    let mut kept: Vec<usize> = supports.map(|(row, _)| row).collect();
    kept.sort_by_key(|&row| (data.labels[row], row));
    kept.dedup();
    assert!(kept.len() < data.labels.len() && !kept.is_sorted());

    let new_row = |row| kept.iter().position(|&kept| kept == row).unwrap();
    let bytes = classifier.renumbered(kept.len(), new_row).to_bytes();
    let small = Classifier::from_bytes(&bytes).unwrap();
    let starts: Vec<usize> = kept.iter().map(|&row| data.starts[row]).collect();
    let table = Rows::new(&data.values, &starts, &data.offsets).unwrap();
    assert_eq!(
        small.decide(&table, &data.rows()).unwrap(),
        classifier.decide(&data.rows(), &data.rows()).unwrap()
    );
}

#[test]
fn a_classifier_of_other_rows_fails_the_spot_check() {
    let data = Data::new(400, 12, 3, 5);
    let classifier = data.train(params(1.0, 1.0)).unwrap();
    let other = Rows::new(&data.values, &data.starts, &data.offsets[1..]).unwrap();
    assert!(matches!(
        classifier.spot_check(&other, &data.labels),
        Err(Error::Damaged(_))
    ));
}

#[test]
fn an_unreachable_tolerance_is_an_error() {
    let data = Data::new(100, 2, 2, 6);
    assert!(matches!(
        data.train(params(1e9, 3.0)),
        Err(Error::NotConverged { .. })
    ));
    let too_fine = data.train(Params {
        tolerance: 1e-8,
        ..params(1e9, 3.0)
    });
    assert!(
        too_fine
            .unwrap_err()
            .to_string()
            .contains("rounding errors")
    );
}

#[test]
fn progress_rises_to_one_and_a_monitor_can_cancel() {
    struct Watcher(Mutex<Vec<f64>>, usize);
    impl base::Monitor for Watcher {
        fn progress(&self, fraction: f64) {
            self.0.lock().unwrap().push(fraction);
        }
        fn cancelled(&self) -> bool {
            self.0.lock().unwrap().len() > self.1
        }
    }
    let data = Data::new(2000, 12, 3, 7);
    let run = |watcher: &Watcher| train(&data.rows(), &data.labels, 3, &params(1.0, 1.0), watcher);
    let patient = Watcher(Mutex::default(), usize::MAX);
    run(&patient).unwrap();
    let seen = patient.0.into_inner().unwrap();
    assert!(seen.is_sorted() && seen[seen.len() - 1] > 0.999);
    assert_eq!(run(&Watcher(Mutex::default(), 3)), Err(Error::Cancelled));
}

#[test]
fn bad_input_is_refused() {
    let data = Data::new(20, 3, 3, 8);
    let message = |outcome: Result<Classifier, Error>| outcome.unwrap_err().to_string();
    assert!(message(data.train(params(f64::NAN, 1.0))).contains("C is NaN"));
    assert!(
        message(train(&data.rows(), &data.labels, 4, &params(1.0, 1.0), &()))
            .contains("no row has class 3")
    );
    assert!(
        message(train(
            &data.rows(),
            &data.labels[1..],
            3,
            &params(1.0, 1.0),
            &()
        ))
        .contains("19 labels")
    );
    assert!(Rows::new(&[1, 128], &[0], &[0, 1]).is_err());
    assert!(Rows::new(&[1, 2], &[1], &[0, 1]).is_err());
    assert!(Rows::real(&[f32::NAN], 1).is_err());
}
