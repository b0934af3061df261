//! What a model tells of each residue. Every target has members of its own, on the same channels.

use protein::{Chain, State};
use serde::{Deserialize, Serialize};

/// The label of a residue that has none.
pub(crate) const UNLABELLED: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Target {
    /// Helix, strand and coil.
    #[default]
    #[serde(rename = "ss3")]
    Three,
    /// DSSP's states, in the order of [`Target::LETTERS`].
    #[serde(rename = "ss8")]
    Eight,
    /// Resolved, or missing from the structure.
    #[serde(rename = "disorder")]
    Disorder,
}

impl Target {
    pub const LETTERS: &[u8; 8] = b"HGIEBTSC";

    /// The solver numbers them from 0.
    pub fn classes(self) -> usize {
        match self {
            Self::Three => State::ALL.len(),
            Self::Eight => Self::LETTERS.len(),
            Self::Disorder => 2,
        }
    }

    /// Each residue's class, or `u8::MAX` where the chain does not tell it.
    pub fn labels(self, chain: &Chain) -> Vec<u8> {
        let letters = chain.labels().map(|labels| labels.as_str().as_bytes());
        let labels = match self {
            Self::Three => {
                letters.map(|letters| classes(letters, |l| Some(State::from_dssp(l)?.index())))
            }
            // In a chain with no other letter, H, E and C are taken to stand for whole groups.
            Self::Eight => (letters.filter(|letters| letters.iter().any(|l| !b"HEC?".contains(l))))
                .map(|letters| classes(letters, eight_state)),
            Self::Disorder => {
                (chain.resolved()).map(|all| classes(all, |is| Some(usize::from(!is))))
            }
        };
        labels.unwrap_or_else(|| vec![UNLABELLED; chain.len()])
    }

    /// For messages.
    pub fn name(self) -> &'static str {
        ["three states", "eight states", "disorder"][self as usize]
    }

    pub(crate) fn is_three(&self) -> bool {
        *self == Self::Three
    }
}

fn classes<T: Copy>(items: &[T], class: impl Fn(T) -> Option<usize>) -> Vec<u8> {
    (items
        .iter()
        .map(|&item| class(item).map_or(UNLABELLED, |class| class as u8)))
    .collect()
}

/// The polyproline helix of DSSP 4 was a loop before it, and is one in the field's test sets.
fn eight_state(letter: u8) -> Option<usize> {
    let letter = if letter == b'P' { b'C' } else { letter };
    Target::LETTERS.iter().position(|&known| known == letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO: u8 = UNLABELLED;

    #[test]
    fn a_chain_teaches_only_what_its_labels_tell() {
        let chain = |labels| {
            Chain::new("a", "AAAAA")
                .unwrap()
                .with_labels(labels)
                .unwrap()
        };
        assert_eq!(Target::Three.labels(&chain("GBPT?")), [0, 1, 2, 2, NO]);
        assert_eq!(Target::Eight.labels(&chain("GBPT?")), [1, 4, 7, 5, NO]);
        assert_eq!(Target::Eight.labels(&chain("HHEC?")), [NO; 5]);
        assert_eq!(Target::Disorder.labels(&chain("HHEC?")), [NO; 5]);
        let resolved = chain("HH???").with_resolved(vec![true, true, true, false, false]);
        assert_eq!(Target::Disorder.labels(&resolved.unwrap()), [0, 0, 0, 1, 1]);
    }
}
