//! The 16 features of a string of states.
//!
//! The paper's formulas were not available, so these are reconstructed from its prose.

use protein::State::{self, Coil, Helix, Strand};

pub const FEATURES: usize = 16;

pub type Features = [f64; FEATURES];

/// What p1 to p16 measure.
pub const FEATURE_NAMES: [&str; FEATURES] = [
    "share of helix",
    "share of strand",
    "longest helix",
    "longest strand",
    "longest coil",
    "mean helix length",
    "mean strand length",
    "mean coil length",
    "helices over 5",
    "strands over 3",
    "helix positions",
    "EE segments",
    "HE segments",
    "EH segments",
    "EHE segments",
    "EHEH segments",
];

/// A feature that would divide by zero is 0.
pub fn features(states: &[State]) -> Features {
    let ratio = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    let length = states.len();
    let segments: Vec<&[State]> = states.chunk_by(State::eq).collect();
    let lengths = |state| {
        let own = segments.iter().filter(move |segment| segment[0] == state);
        own.map(|segment| segment.len())
    };
    let share = |state| ratio(lengths(state).sum(), length);
    let longest = |state| ratio(lengths(state).max().unwrap_or(0), length);
    let mean = |state| ratio(lengths(state).sum(), lengths(state).count() * length);
    let longer = |state, than| ratio(lengths(state).filter(|&own| own > than).count(), length);
    let helix_positions = (1..).zip(states).filter(|(_, state)| **state == Helix);
    let helix_positions = helix_positions.map(|(position, _)| position).sum();

    let order = segments.iter().map(|segment| segment[0]);
    let order: Vec<State> = order.filter(|&state| state != Coil).collect();
    let motif = |motif: &[State]| {
        let found = order.windows(motif.len()).filter(|run| *run == motif);
        ratio(found.count(), order.len())
    };
    [
        share(Helix),
        share(Strand),
        longest(Helix),
        longest(Strand),
        longest(Coil),
        mean(Helix),
        mean(Strand),
        mean(Coil),
        longer(Helix, 5),
        longer(Strand, 3),
        if length > 1 {
            ratio(helix_positions, length * (length - 1))
        } else {
            0.0
        },
        motif(&[Strand, Strand]),
        motif(&[Helix, Strand]),
        motif(&[Strand, Helix]),
        motif(&[Strand, Helix, Strand]),
        motif(&[Strand, Helix, Strand, Helix]),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(letters: &str) -> Features {
        features(&Vec::from_iter(
            letters.bytes().filter_map(State::from_dssp),
        ))
    }

    #[test]
    fn a_string_worked_by_hand() {
        // 30 residues, whose segments other than coil are E H E H E E.
        let expected = [
            11.0 / 30.0,
            12.0 / 30.0,
            6.0 / 30.0,
            4.0 / 30.0,
            3.0 / 30.0,
            5.5 / 30.0,
            3.0 / 30.0,
            1.75 / 30.0,
            1.0 / 30.0,
            1.0 / 30.0,
            (51.0 + 90.0) / (30.0 * 29.0),
            1.0 / 6.0,
            2.0 / 6.0,
            2.0 / 6.0,
            2.0 / 6.0,
            1.0 / 6.0,
        ];
        let found = of("CEEEEHHHHHHCEEEHHHHHEECCEEECCC");
        for (p, (found, expected)) in (1..).zip(found.iter().zip(expected)) {
            assert!((found - expected).abs() < 1e-15, "p{p} is {found}");
        }
    }

    #[test]
    fn undefined_features_are_zero() {
        let ones = |at: &[usize]| std::array::from_fn(|p| f64::from(at.contains(&(p + 1))));
        assert_eq!(of("CCCC"), ones(&[5, 8]));
        assert_eq!(of("H"), ones(&[1, 3, 6]));
    }
}
