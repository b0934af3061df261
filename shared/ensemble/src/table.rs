//! A bin's table: its chains' channels, end to end, and their labels.
//!
//! Rows of zeros lie before, between and after the chains, so that every window is a plain run of
//! bytes. The encoding is three little-endian `u32` (channels, window, rows), then `rows x channels`
//! values, then one mark per row.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use base::Digest;
use bytes::Bytes;

use crate::Error;
use crate::target::UNLABELLED;

const HEADER: usize = 12;

/// The mark of a residue with no label.
const NO_STATE: u8 = 3;
/// Added to the marks of a chain that members must not train on.
const WITHHELD: u8 = 4;
const PADDING: u8 = 8;

/// A chain as a table holds it.
#[derive(Clone)]
pub(crate) struct Entry {
    /// Length x channels.
    pub values: Bytes,
    /// A state's index or `UNLABELLED`, per residue.
    pub labels: Vec<u8>,
    pub withheld: bool,
}

impl Entry {
    /// Lone residues, each with its whole window of values, of which only the middle has a label.
    pub fn of_windows<'a>(window: usize, samples: impl Iterator<Item = (&'a [u8], u8)>) -> Self {
        let (mut values, mut labels) = (Vec::new(), Vec::new());
        for (own, label) in samples {
            values.extend_from_slice(own);
            labels.extend((0..window).map(|at| if at == window / 2 { label } else { UNLABELLED }));
        }
        Self {
            values: values.into(),
            labels,
            withheld: false,
        }
    }
}

/// The low bits of a mark have room for three states, so further ones count on in the high bits.
pub(crate) fn mark_of(label: u8) -> u8 {
    match label {
        UNLABELLED => NO_STATE,
        state => (state % NO_STATE) | ((state / NO_STATE) << 4),
    }
}

fn label_of(mark: u8) -> u8 {
    match mark & NO_STATE {
        NO_STATE => UNLABELLED,
        low => low + NO_STATE * (mark >> 4),
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Table {
    bytes: Bytes,
    channels: usize,
    window: usize,
    rows: usize,
    derived: Arc<Derived>,
}

#[derive(Default)]
struct Derived {
    digest: OnceLock<Digest>,
    samples: OnceLock<Samples>,
}

/// The labelled residues: where each one's window starts, and its state.
struct Samples {
    starts: Vec<usize>,
    /// Indices into `classes`, which are those that occur, rising: the solver wants no others.
    labels: Vec<u8>,
    classes: Vec<u8>,
}

impl Table {
    pub(crate) fn new(channels: usize, window: usize, chains: Vec<Entry>) -> Result<Self, Error> {
        // Even a window of one residue gets a padding row, which marks where a chain ends.
        let padding = (window / 2).max(1);
        let lengths = chains.iter().map(|chain| chain.labels.len() + padding);
        let rows = padding + lengths.sum::<usize>();
        let mut bytes = Vec::with_capacity(HEADER + rows * (channels + 1));
        for number in [channels, window, rows] {
            let number = u32::try_from(number)
                .map_err(|_| Error::Corpus("a bin has over 4 billion residues".into()))?;
            bytes.extend(number.to_le_bytes());
        }
        let (zeros, gap) = (vec![0; padding * channels], vec![PADDING; padding]);
        let mut marks = gap.clone();
        bytes.extend_from_slice(&zeros);
        for chain in chains {
            let flag = if chain.withheld { WITHHELD } else { 0 };
            bytes.extend_from_slice(&chain.values);
            bytes.extend_from_slice(&zeros);
            marks.extend(chain.labels.iter().map(|&label| mark_of(label) | flag));
            marks.extend_from_slice(&gap);
        }
        bytes.extend(marks);
        Self::from_bytes(bytes)
    }

    /// Checks the shape, without copying. Compare `digest` with the expected one to check the rest.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self, Error> {
        let bytes: Bytes = bytes.into();
        let bad = |cause: &str| Err(Error::Table(cause.into()));
        let Some(header) = bytes.as_chunks().0.first_chunk::<3>() else {
            return bad("it is shorter than its header");
        };
        let [channels, window, rows] = header.map(|word| u32::from_le_bytes(word) as usize);
        if channels == 0 || window % 2 == 0 || rows < window / 2 {
            return bad("its header is impossible");
        }
        if rows.checked_mul(channels + 1) != Some(bytes.len() - HEADER) {
            return bad("its length differs from its header's");
        }
        let table = Self {
            bytes,
            channels,
            window,
            rows,
            derived: Arc::default(),
        };
        let (marks, half) = (table.marks(), window / 2);
        let mut ends = marks[..half].iter().chain(&marks[rows - half..]);
        if ends.any(|&mark| mark != PADDING) {
            return bad("a window would reach past its end");
        }
        Ok(table)
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The hash of `bytes`.
    pub fn digest(&self) -> Digest {
        *self.derived.digest.get_or_init(|| Digest::of(&self.bytes))
    }

    pub(crate) fn expect(&self, digest: Digest) -> Result<(), Error> {
        let found = self.digest();
        let wrong = || Error::Table(format!("its hash is {found}, not {digest}"));
        (found == digest).then_some(()).ok_or_else(wrong)
    }

    /// Channels and window.
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.channels, self.window)
    }

    /// Features in a whole window.
    pub fn width(&self) -> usize {
        self.channels * self.window
    }

    /// The training rows that a member with these features sees.
    pub fn rows<'a>(&'a self, features: &'a [usize]) -> Result<svm::Rows<'a>, Error> {
        let starts = &self.samples().starts;
        Ok(svm::Rows::new(self.values(), starts, features)?)
    }

    /// The classes that occur among the training rows, rising.
    pub(crate) fn classes(&self) -> &[u8] {
        &self.samples().classes
    }

    /// A training row's window of values, and its class.
    pub(crate) fn sample(&self, row: usize) -> (&[u8], u8) {
        let Samples {
            starts,
            labels,
            classes,
        } = self.samples();
        (
            &self.values()[starts[row]..][..self.width()],
            classes[usize::from(labels[row])],
        )
    }

    /// Each training row's place among those classes: 0, 1, 2 for H, E, C.
    pub fn labels(&self) -> &[u8] {
        &self.samples().labels
    }

    /// The chains that `new` was given.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let (mut entries, mut start) = (Vec::new(), HEADER);
        for marks in self.marks().split(|&mark| mark == PADDING) {
            let end = start + marks.len() * self.channels;
            if let Some(first) = marks.first() {
                entries.push(Entry {
                    values: self.bytes.slice(start..end),
                    labels: marks.iter().map(|&mark| label_of(mark)).collect(),
                    withheld: first & WITHHELD != 0,
                });
            }
            start = end + self.channels;
        }
        entries
    }

    fn samples(&self) -> &Samples {
        self.derived.samples.get_or_init(|| {
            // A plain loop into full-sized vectors: a single chain's prediction waits for this.
            let mut starts = Vec::with_capacity(self.rows);
            let mut labels = Vec::with_capacity(self.rows);
            for (row, &mark) in self.marks().iter().enumerate() {
                if mark & (WITHHELD | PADDING) == 0 && mark != NO_STATE {
                    starts.push((row - self.window / 2) * self.channels);
                    labels.push(label_of(mark));
                }
            }
            let mut occurs = [false; 256];
            labels
                .iter()
                .for_each(|&label| occurs[usize::from(label)] = true);
            let classes = Vec::from_iter((0..=u8::MAX).filter(|&class| occurs[usize::from(class)]));
            if classes
                .last()
                .is_some_and(|&last| usize::from(last) >= classes.len())
            {
                (labels.iter_mut())
                    .for_each(|l| *l = classes.partition_point(|class| class < l) as u8);
            }
            Samples {
                starts,
                labels,
                classes,
            }
        })
    }

    fn values(&self) -> &[u8] {
        &self.bytes[HEADER..self.bytes.len() - self.rows]
    }

    fn marks(&self) -> &[u8] {
        &self.bytes[self.bytes.len() - self.rows..]
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({} x {})", self.rows, self.channels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let entry = |values: &[u8], labels: &[u8], withheld| Entry {
            values: values.to_vec().into(),
            labels: labels.to_vec(),
            withheld,
        };
        let chains = vec![
            entry(&[1, 2, 3, 4, 5, 6], &[0, UNLABELLED, 2], false),
            entry(&[9, 9], &[0], true),
            entry(&[7, 8], &[1], false),
        ];
        Table::new(2, 3, chains).unwrap()
    }

    #[test]
    fn windows_hold_zeros_beyond_a_chain_and_unlabelled_neighbours_within_it() {
        let table = table();
        let rows = table.rows(&[0, 1, 2, 3, 4, 5]).unwrap();
        let row = |i| rows.row(i).map(|v| (v * 127.0).round() as u8).collect();
        let rows: Vec<Vec<u8>> = (0..rows.len()).map(row).collect();
        let expected = [[0, 0, 1, 2, 3, 4], [3, 4, 5, 6, 0, 0], [0, 0, 7, 8, 0, 0]];
        assert_eq!(rows, expected);
        assert_eq!(table.labels(), [0, 2, 1]);
    }

    #[test]
    fn a_table_gives_its_chains_back() {
        let rebuilt = Table::new(2, 3, table().entries()).unwrap();
        assert_eq!(rebuilt.bytes(), table().bytes());
    }

    #[test]
    fn eight_states_have_marks_of_their_own() {
        let labels = vec![0, 1, 2, 3, 4, 5, 6, 7, UNLABELLED];
        let entry = |withheld| Entry {
            values: vec![0; 9].into(),
            labels: labels.clone(),
            withheld,
        };
        let table = Table::new(1, 1, vec![entry(true), entry(false)]).unwrap();
        assert_eq!(table.labels(), &labels[..8]);
        assert!(table.entries().iter().all(|entry| entry.labels == labels));
    }

    #[test]
    fn every_truncation_is_refused() {
        let bytes = table().bytes().clone();
        assert!((0..bytes.len()).all(|end| Table::from_bytes(bytes.slice(..end)).is_err()));
        assert_eq!(Table::from_bytes(bytes).unwrap().digest(), table().digest());
    }
}
