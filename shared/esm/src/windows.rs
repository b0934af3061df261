//! A chain that is longer than any the model was trained on is read in overlapping windows.

use std::ops::Range;

/// With its two end marks, the 1,024 tokens that ESM-2 was trained on.
const WINDOW: usize = 1022;
/// A residue is taken from a window that has at least this many others on each side of it, or the
/// chain's own end.
const MARGIN: usize = 128;

#[derive(Debug, PartialEq)]
pub(crate) struct Window {
    pub read: Range<usize>,
    /// The residues that take their vectors from this window.
    pub kept: Range<usize>,
}

/// As few as can be, evenly spread.
pub(crate) fn windows(residues: usize) -> impl Iterator<Item = Window> {
    let beyond = residues.saturating_sub(WINDOW);
    let steps = beyond.div_ceil(WINDOW - 2 * MARGIN);
    let start = move |index: usize| index * beyond / steps.max(1);
    let border = move |index: usize| match index {
        0 => 0,
        _ if index > steps => residues,
        _ => (start(index - 1) + WINDOW + start(index)) / 2,
    };
    (0..=steps).map(move |index| Window {
        read: start(index)..residues.min(start(index) + WINDOW),
        kept: border(index)..border(index + 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_residue_is_kept_once_and_far_from_a_cut() {
        for residues in (1..4000).chain([35_000, 100_000]) {
            let mut next = 0;
            for Window { read, kept } in windows(residues) {
                assert_eq!((kept.start, read.len()), (next, residues.min(WINDOW)));
                assert!(read.start == 0 || read.start + MARGIN <= kept.start);
                assert!(read.end == residues || kept.end + MARGIN <= read.end);
                next = kept.end;
            }
            assert_eq!(next, residues);
        }
        assert_eq!([1022, 1023].map(|n| windows(n).count()), [1, 2]);
    }
}
