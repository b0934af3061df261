//! Which residues a picture shows, and how many in a row.

use std::ops::Range;
use std::str::FromStr;

use protein::Chain;

#[derive(Clone, Copy, Debug)]
pub struct Picture {
    pub columns: Columns,
    /// All, if there is none.
    pub residues: Option<Residues>,
}

/// Residues in a row.
#[derive(Clone, Copy, Debug)]
pub struct Columns(pub(crate) usize);

/// From 1 and inclusive, as in `12-80`.
#[derive(Clone, Copy, Debug)]
pub struct Residues(usize, usize);

impl Default for Picture {
    fn default() -> Self {
        Self {
            columns: Columns(60),
            residues: None,
        }
    }
}

impl Picture {
    pub fn new(columns: Option<Columns>, residues: Option<Residues>) -> Self {
        let columns = columns.unwrap_or(Self::default().columns);
        Self { columns, residues }
    }

    /// The indices of those that are drawn. A range may run past the chain's end, but not begin there.
    pub(crate) fn shown(&self, chain: &Chain) -> protein::Result<Range<usize>> {
        let (length, Residues(first, last)) = (
            chain.len(),
            self.residues.unwrap_or(Residues(1, usize::MAX)),
        );
        match first <= length {
            true => Ok(first - 1..last.min(length)),
            false => Err(chain.error(format!(
                "has {length} residues, so none from {first} on can be drawn"
            ))),
        }
    }
}

impl FromStr for Columns {
    type Err = &'static str;

    /// Fewer would leave no room for the legend.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = text
            .parse()
            .ok()
            .filter(|count| (20..=1000).contains(count));
        count.map(Self).ok_or("a row holds 20 to 1000 residues")
    }
}

impl FromStr for Residues {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(first, last): (&str, &str)| Some(Self(first.parse().ok()?, last.parse().ok()?));
        let range = text.split_once('-').and_then(parse);
        (range.filter(|range| (1..=range.1).contains(&range.0)))
            .ok_or("a range of residues is FIRST-LAST, counted from 1, such as 12-80")
    }
}
