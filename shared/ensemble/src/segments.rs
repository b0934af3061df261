//! Choosing states so that no helix is too short to exist.

use protein::State;

use crate::votes::first_best;

/// Of all strings without a helix of under `shortest` residues, the one that gains most. Each
/// residue has a gain for H, E and C, such as its probability.
pub(crate) fn best_states(gains: &[[f64; 3]], shortest: usize) -> Vec<usize> {
    const HELIX: usize = State::Helix as usize;
    // A path ends with a helix of this many residues: 0 for none, and `shortest` for that or more.
    let mut scores = vec![f64::NEG_INFINITY; shortest + 1];
    scores[0] = 0.0;
    let better = |scores: &[f64], a: usize, b: usize| if scores[b] > scores[a] { b } else { a };
    let other = |p: &[f64]| 1 + first_best(&p[1..]);
    // For each residue, where the paths that end in 0 and in `shortest` came from.
    let mut origins = Vec::with_capacity(gains.len());
    for p in gains {
        let from = [
            better(&scores, 0, shortest),
            better(&scores, shortest - 1, shortest),
        ];
        let (outside, whole) = (scores[from[0]] + p[other(p)], scores[from[1]] + p[HELIX]);
        (1..shortest)
            .rev()
            .for_each(|length| scores[length] = scores[length - 1] + p[HELIX]);
        (scores[0], scores[shortest]) = (outside, whole);
        origins.push(from);
    }
    let (mut length, mut states) = (better(&scores, 0, shortest), Vec::new());
    for (p, from) in gains.iter().zip(origins).rev() {
        states.push(if length == 0 { other(p) } else { HELIX });
        length = match length {
            0 => from[0],
            _ if length == shortest => from[1],
            _ => length - 1,
        };
    }
    states.reverse();
    states
}

#[cfg(test)]
mod tests {
    use super::*;

    fn letters(helix: &[f64], shortest: usize) -> String {
        let probabilities = Vec::from_iter(helix.iter().map(|&p| [p, 0.0, 1.0 - p]));
        (best_states(&probabilities, shortest).into_iter())
            .map(|state| State::ALL[state].letter())
            .collect()
    }

    #[test]
    fn a_short_helix_grows_or_goes_whichever_costs_less() {
        let helix = [0.1, 0.6, 0.1, 0.1, 0.9, 0.9, 0.4, 0.1, 0.6];
        assert_eq!(letters(&helix, 1), "CHCCHHCCH");
        assert_eq!(letters(&helix, 3), "CCCCHHHCC");
        assert_eq!(letters(&[0.9; 5], 3), "HHHHH");
        assert_eq!(letters(&[0.9; 2], 3), "CC");
    }
}
