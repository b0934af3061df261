//! The three states, and the DSSP labels that reduce to them.

use crate::{Error, Result};

/// A residue's secondary structure. The order H, E, C numbers the classes everywhere.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[repr(u8)]
pub enum State {
    Helix,
    Strand,
    Coil,
}

impl State {
    pub const ALL: [State; 3] = [State::Helix, State::Strand, State::Coil];

    pub fn index(self) -> usize {
        self as usize
    }

    pub fn letter(self) -> char {
        ['H', 'E', 'C'][self.index()]
    }

    /// Reduces one of DSSP's upper-case letters. Anything else, `?` included, has no state.
    pub fn from_dssp(letter: u8) -> Option<State> {
        match letter {
            b'H' | b'G' | b'I' => Some(State::Helix),
            b'E' | b'B' => Some(State::Strand),
            b'T' | b'S' | b'P' | b'C' => Some(State::Coil),
            _ => None,
        }
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.letter().fmt(f)
    }
}

/// A letter per residue: one of DSSP's, `C` for a loop, or `?` for no label.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Labels(String);

impl Labels {
    /// Takes either letter case, and the usual spellings of a loop: blank, `-`, `~`, `_` and `L`.
    pub fn new(letters: impl AsRef<[u8]>) -> Result<Self> {
        let normalise = |(index, letter): (usize, &u8)| match letter.to_ascii_uppercase() {
            b' ' | b'-' | b'~' | b'_' | b'L' => Ok('C'),
            known if known == b'?' || State::from_dssp(known).is_some() => Ok(char::from(known)),
            _ => Err(Error::new(format!(
                "label {} is '{}', not a DSSP letter (HGIEBTSPC) or '?'",
                index + 1,
                letter.escape_ascii()
            ))),
        };
        letters
            .as_ref()
            .iter()
            .enumerate()
            .map(normalise)
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Each residue's state, `None` where it has no label.
    pub fn states(&self) -> impl ExactSizeIterator<Item = Option<State>> + Clone + '_ {
        self.0.bytes().map(State::from_dssp)
    }

    /// How many residues are in each state.
    pub fn counts(&self) -> [usize; 3] {
        let mut counts = [0; 3];
        self.states()
            .flatten()
            .for_each(|state| counts[state.index()] += 1);
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dssp_letters_are_kept_and_reduce_as_in_the_paper() {
        let labels = Labels::new("HGIebTSPC -L?").unwrap();
        assert_eq!(labels.as_str(), "HGIEBTSPCCCC?");
        let reduced: String = labels
            .states()
            .map(|s| s.map_or('?', State::letter))
            .collect();
        assert_eq!(reduced, "HHHEECCCCCCC?");
        assert_eq!(labels.counts(), [3, 2, 7]);
    }

    #[test]
    fn an_unknown_letter_is_refused_with_its_position() {
        assert!(
            Labels::new("HHZ")
                .unwrap_err()
                .to_string()
                .starts_with("label 3 is 'Z'")
        );
    }
}
