//! Segment overlap as Zemla, Venclovas, Fidelis and Rost defined it in 1999.

use std::ops::Range;

use super::share::Share;
use crate::State;

/// A residue with no label ends the segments of both strings, as the end of a chain would.
pub(super) fn sov99(labels: &[Option<State>], predicted: &[State]) -> Share {
    let masked: Vec<_> = labels
        .iter()
        .zip(predicted)
        .map(|(label, &state)| label.and(Some(state)))
        .collect();
    let candidates = segments(&masked);
    let mut share = Share::default();
    for (state, reference) in segments(labels) {
        let first = candidates.partition_point(|(_, segment)| segment.end <= reference.start);
        let overlapping = candidates[first..]
            .iter()
            .take_while(|(_, segment)| segment.start < reference.end);
        let (mut earned, mut partners) = (0.0, 0);
        for (_, partner) in overlapping.filter(|(other, _)| *other == state) {
            earned += reference.len() as f64 * overlap(&reference, partner);
            partners += 1;
        }
        share.add(earned, reference.len() as u64 * partners.max(1));
    }
    share
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> f64 {
    let minov = a.end.min(b.end) - a.start.max(b.start);
    let maxov = a.end.max(b.end) - a.start.min(b.start);
    let delta = (maxov - minov).min(minov).min(a.len() / 2).min(b.len() / 2);
    (minov + delta) as f64 / maxov as f64
}

fn segments(states: &[Option<State>]) -> Vec<(State, Range<usize>)> {
    let mut end = 0;
    let runs = states.chunk_by(PartialEq::eq).filter_map(|run| {
        end += run.len();
        Some((run[0]?, end - run.len()..end))
    });
    runs.collect()
}
