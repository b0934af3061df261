//! A run of residues of one kind.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Helix,
    Strand,
    Disordered,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Segment {
    pub kind: Kind,
    /// From 1, and inclusive.
    pub start: usize,
    pub end: usize,
    /// The mean of its residues', from 0 to 9.
    pub confidence: f64,
}

impl Kind {
    pub fn letter(self) -> char {
        ['H', 'E', 'D'][self as usize]
    }
}

/// Takes each residue's kind, if it has one, and its confidence.
pub(super) fn runs(residues: impl Iterator<Item = (Option<Kind>, u8)>) -> Vec<Segment> {
    let (residues, mut end) = (Vec::from_iter(residues), 0);
    let segment = |run: &[(Option<Kind>, u8)]| {
        end += run.len();
        let sum: f64 = run.iter().map(|residue| f64::from(residue.1)).sum();
        Some(Segment {
            kind: run[0].0?,
            start: end - run.len() + 1,
            end,
            confidence: sum / run.len() as f64,
        })
    };
    residues
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(segment)
        .collect()
}
