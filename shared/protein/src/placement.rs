//! Finds where the observed stretches of a chain lie in its full sequence.

use crate::{Chain, Result};

/// A longer jump in numbering marks a fused domain or a ligand, not missing residues.
const MAX_MISSING: i64 = 300;
/// Far more places than the fragments of any real chain could take.
const MAX_PLACES: usize = 1 << 20;

/// Residues that follow one another with none missing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fragment {
    pub residues: Vec<u8>,
    /// How many residues seem to be missing before it.
    pub gap: usize,
}

/// The gap at a chain break between residues with these numbers. Never 0, which would join them.
pub fn gap_at_break(before: i64, after: i64) -> usize {
    let missing = after.saturating_sub(before).saturating_sub(1);
    if (1..=MAX_MISSING).contains(&missing) {
        missing as usize
    } else {
        1
    }
}

/// Whether these could be the same residues. X matches anything: tools write it for what they do not know.
pub fn agree(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && a.iter()
            .zip(b)
            .all(|(&a, &b)| a == b || a == b'X' || b == b'X')
}

/// Where each fragment starts in `sequence`, in order, with as many gaps as can be of the expected size.
///
/// A fragment that fits equally well in several places has no start. `None` if they do not all fit.
pub fn place(fragments: &[Fragment], sequence: &[u8]) -> Option<Vec<Option<usize>>> {
    let leftmost = place_leftmost(fragments, sequence)?;
    let reversed = |residues: &[u8]| residues.iter().rev().copied().collect::<Vec<u8>>();
    let mirror = |index: usize| Fragment {
        residues: reversed(&fragments[index].residues),
        gap: fragments.get(index + 1).map_or(0, |next| next.gap),
    };
    let mirrored: Vec<Fragment> = (0..fragments.len()).rev().map(mirror).collect();
    let from_the_end = place_leftmost(&mirrored, &reversed(sequence))?;
    let both = leftmost
        .into_iter()
        .zip(from_the_end.into_iter().rev())
        .zip(fragments);
    let unique = both.map(|((start, after), fragment)| {
        (start + fragment.residues.len() + after == sequence.len()).then_some(start)
    });
    Some(unique.collect())
}

#[derive(Clone, Copy)]
struct Place {
    start: usize,
    end: usize,
    /// Gaps of an unexpected size up to here.
    surprises: usize,
    previous: usize,
}

fn place_leftmost(fragments: &[Fragment], sequence: &[u8]) -> Option<Vec<usize>> {
    let mut layers: Vec<Vec<Place>> = Vec::new();
    let mut room = MAX_PLACES;
    for fragment in fragments {
        let layer = places_after(layers.last().map(Vec::as_slice), fragment, sequence);
        room = room
            .checked_sub(layer.len())
            .filter(|_| !layer.is_empty())?;
        layers.push(layer);
    }
    let last = layers.last()?;
    let mut index = (0..last.len()).min_by_key(|&index| last[index].surprises)?;
    let mut starts = Vec::new();
    for layer in layers.iter().rev() {
        starts.push(layer[index].start);
        index = layer[index].previous;
    }
    starts.reverse();
    Some(starts)
}

/// Every place of `fragment`, each with the best of the `earlier` fragment's places before it.
fn places_after(earlier: Option<&[Place]>, fragment: &Fragment, sequence: &[u8]) -> Vec<Place> {
    let length = fragment.residues.len();
    let windows = sequence.windows(length).enumerate();
    let starts = windows
        .filter(|(_, window)| agree(window, &fragment.residues))
        .map(|(start, _)| start);
    let (mut seen, mut best) = (0, None);
    let places = starts.filter_map(|start| {
        let (surprises, previous) = match earlier {
            None => (0, 0),
            Some(earlier) => {
                while let Some(place) = earlier.get(seen).filter(|place| place.end <= start) {
                    let candidate = (place.surprises + 1, seen);
                    best = Some(best.unwrap_or(candidate).min(candidate));
                    seen += 1;
                }
                let expected =
                    earlier.binary_search_by_key(&start, |place| place.end + fragment.gap);
                let expected = expected.ok().map(|index| (earlier[index].surprises, index));
                expected.into_iter().chain(best).min()?
            }
        };
        Some(Place {
            start,
            end: start + length,
            surprises,
            previous,
        })
    });
    places.collect()
}

/// The fragments' own sequence, with X for each missing residue, and where each starts in it.
pub fn fill(fragments: &[Fragment]) -> (Vec<u8>, Vec<Option<usize>>) {
    let (mut sequence, mut starts) = (Vec::new(), Vec::new());
    for fragment in fragments {
        sequence.resize(sequence.len() + fragment.gap, b'X');
        starts.push(Some(sequence.len()));
        sequence.extend(&fragment.residues);
    }
    (sequence, starts)
}

/// Labels moved onto another sequence.
#[derive(Debug, PartialEq, Eq)]
pub struct Transfer {
    pub letters: Vec<u8>,
    /// Breaks in the labelled chain that the other sequence runs straight across.
    pub joined_breaks: usize,
}

/// Moves a chain's labels onto `sequence`; `None` unless it holds every labelled stretch, in order.
pub fn transfer(chain: &Chain, sequence: &str) -> Result<Option<Transfer>> {
    let letters = chain.require_labels()?.as_str().as_bytes();
    if agree(chain.seq().as_bytes(), sequence.as_bytes()) {
        return Ok(Some(Transfer {
            letters: letters.to_vec(),
            joined_breaks: 0,
        }));
    }
    let (mut fragments, mut runs, mut start, mut gap) = (Vec::new(), Vec::new(), 0, 0);
    for run in letters.chunk_by(|a, b| (*a == b'?') == (*b == b'?')) {
        let residues = chain.seq().as_bytes()[start..start + run.len()].to_vec();
        start += run.len();
        // A stretch of X alone would fit anywhere.
        if run[0] == b'?' || residues.iter().all(|&residue| residue == b'X') {
            gap += run.len();
        } else {
            fragments.push(Fragment {
                residues,
                gap: std::mem::take(&mut gap),
            });
            runs.push(run);
        }
    }
    let starts = place(&fragments, sequence.as_bytes()).unwrap_or_default();
    let mut moved = Transfer {
        letters: vec![b'?'; sequence.len()],
        joined_breaks: 0,
    };
    let mut end = None;
    for (start, run) in starts.into_iter().zip(runs) {
        let Some(start) = start else { continue };
        moved.letters[start..start + run.len()].copy_from_slice(run);
        moved.joined_breaks += usize::from(end == Some(start));
        end = Some(start + run.len());
    }
    Ok(end.map(|_| moved))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(seq: &str, labels: &str, onto: &str) -> Option<(String, usize)> {
        let chain = Chain::new("a", seq).unwrap().with_labels(labels).unwrap();
        let moved = transfer(&chain, onto).unwrap()?;
        Some((
            String::from_utf8(moved.letters).unwrap(),
            moved.joined_breaks,
        ))
    }

    #[test]
    fn labels_follow_their_residues() {
        assert_eq!(
            moved("XKVXWY", "HHH?EE", "GMKVAAAWYG"),
            Some(("?HHH???EE?".into(), 0))
        );
        assert_eq!(
            moved("MKVXXWY", "HHH??EE", "MKVWY"),
            Some(("HHHEE".into(), 1))
        );
    }

    #[test]
    fn the_size_of_a_gap_picks_among_repeats() {
        assert_eq!(
            moved("MKXXG", "HH??E", "MKGGGGG"),
            Some(("HH??E??".into(), 0))
        );
    }

    #[test]
    fn an_ambiguous_stretch_gets_no_labels() {
        assert_eq!(moved("MKXG", "HH?E", "MKAAGG"), Some(("HH????".into(), 0)));
        assert_eq!(moved("MK", "HH", "MKMK"), None);
    }

    #[test]
    fn a_mutation_a_loss_or_another_order_does_not_fit() {
        for other in ["MKAAWY", "MKVAW", "WYAMKVA"] {
            assert_eq!(moved("MKVXWY", "HHH?EE", other), None, "{other}");
        }
    }
}
