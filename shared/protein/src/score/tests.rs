use super::*;
use crate::Labels;
use crate::State;

fn tally(labels: &str, predicted: &str) -> Tally {
    let predicted: Vec<State> = predicted
        .bytes()
        .map(|letter| State::from_dssp(letter).unwrap())
        .collect();
    Tally::of(&Labels::new(labels).unwrap(), &predicted)
}

#[test]
fn sov_has_the_values_that_zemla_published() {
    for (predicted, published) in [
        ("CHCHCHCHCHCC", 12.5),
        ("CHHHCHHHCHHC", 40.6),
        ("CHHCCHHHHHCC", 52.3),
        ("CCCHHHHCCCCC", 54.4),
        ("CCCHHHHHCCCC", 63.2),
        ("CCCHHHHHHCCC", 80.6),
        ("CCCHHHHHHHHC", 94.4),
        ("CHHHHHHHHHHC", 100.0),
    ] {
        let sov = tally("CHHHHHHHHHHC", predicted).sov99().unwrap();
        assert!((sov - published).abs() < 0.051, "{predicted}: {sov}");
    }
}

#[test]
fn a_summary_pools_residues_and_averages_chains() {
    let tallies = [
        tally("HHHHEECC", "CHHHEHCC"),
        tally("CC", "CE"),
        tally("??", "HH"),
    ];
    let summary = Summary::of(&tallies).unwrap();
    assert_eq!((summary.chains, summary.residues), (2, 10));
    assert_eq!((summary.q3, summary.mean_q3), (70.0, 62.5));
    assert_eq!(summary.confusion, [[3, 0, 1], [1, 1, 0], [0, 1, 3]]);
    assert_eq!(
        (summary.internal_q3, summary.boundary_q3),
        (Some(100.0), Some(50.0))
    );
    let coil = &Summary::of(&tallies[..1]).unwrap().states[2];
    assert_eq!(
        (coil.precision, coil.recall),
        (Some(200.0 / 3.0), Some(100.0))
    );
    assert_eq!(Summary::of(&tallies[2..]), None);
}

#[test]
fn what_is_predicted_where_there_is_no_label_changes_nothing() {
    let gapped = tally("HHHH??HHC", "CCHHHHHCC");
    let mut broken = tally("HHHH??HHC", "CCHHECHCC");
    // The helices' lengths describe the prediction alone, and are compared with no label.
    assert_eq!(broken.short_helices.percent(), Some(100.0));
    broken.short_helices = gapped.short_helices;
    assert_eq!(gapped, broken);
    let mut pieces = tally("HHHH", "CCHH");
    pieces += &tally("HHC", "HCC");
    assert_eq!((gapped.q3(), gapped.sov99()), (pieces.q3(), pieces.sov99()));
    assert_eq!((gapped.internal.possible, gapped.boundary.possible), (2, 2));
}

#[test]
fn the_bootstrap_is_seeded_and_as_wide_as_theory_says() {
    let tallies: Vec<Tally> = (0..400)
        .map(|index| tally("H", ["H", "E"][index % 2]))
        .collect();
    let intervals = bootstrap(&tallies, 7).unwrap();
    assert_eq!(Some(&intervals), bootstrap(&tallies, 7).as_ref());
    // 50 +/- 1.96 * 50 / sqrt(400)
    let [low, high] = intervals.q3;
    assert!(
        (low - 45.1).abs() < 0.6 && (high - 54.9).abs() < 0.6,
        "{low} {high}"
    );
    assert_eq!(bootstrap(&tallies[..1], 7), None);
}

#[test]
fn a_seed_gives_the_interval_that_the_first_release_gave() {
    let chain = |n: usize| tally(&"H".repeat(50), &("H".repeat(n) + &"E".repeat(50 - n)));
    let tallies: Vec<Tally> = (0..50).map(chain).collect();
    assert_eq!(bootstrap(&tallies, 7).unwrap().q3, [41.04, 56.84]);
}

#[test]
fn short_helices_and_the_disorder_mcc_are_pooled_over_chains() {
    let labels = crate::Labels::new("CCCCCCC").unwrap();
    let mut one = Tally::of(
        &labels,
        &[0, 0, 2, 0, 0, 0, 1].map(|s| crate::State::ALL[s]),
    );
    let mut other = Tally::of(&labels, &[crate::State::Helix; 7]);
    let mcc = |tallies: &[&Tally]| Summary::of(tallies.iter().copied()).unwrap().disorder_mcc;
    (0..6).for_each(|_| one.add_disorder(false, false));
    assert_eq!(mcc(&[&one]), None);
    (0..2).for_each(|_| one.add_disorder(true, false));
    assert_eq!(mcc(&[&one]), Some(0.0));
    (0..4).for_each(|residue| other.add_disorder(residue > 0, true));
    assert_eq!(mcc(&[&one, &other]), Some(16.0 / 1120f64.sqrt()));
    let both = Summary::of([&one, &other]).unwrap();
    assert_eq!((both.short_helices, both.q8), (Some(100.0 / 3.0), None));
}
