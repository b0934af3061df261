//! Several corpora as one, in which each chain counts once.

use std::collections::HashSet;
use std::path::PathBuf;

use base::Digest;

use super::reader::Reader;
use crate::{Chain, Error, Result};

/// The chains of several corpora, in order, less each that has the id and sequence of an earlier
/// one. A warning at the end counts those.
///
/// One sequence under two ids is two chains: a crystal's copies differ in their labels, and
/// published test sets count each.
pub struct Pool<'a> {
    unopened: &'a [PathBuf],
    reader: Option<Reader<'static>>,
    seen: HashSet<Digest>,
    /// The first repeat, and how many there are.
    repeats: Option<(Error, usize)>,
}

impl<'a> Pool<'a> {
    /// `-` is stdin.
    pub fn new(paths: &'a [PathBuf]) -> Self {
        Self {
            unopened: paths,
            reader: None,
            seen: HashSet::new(),
            repeats: None,
        }
    }

    /// Adds the file and line of the latest chain to a caller's complaint about it.
    pub fn locate(&self, error: Error) -> Error {
        match &self.reader {
            Some(reader) => reader.locate(error),
            None => error,
        }
    }

    fn read(&mut self) -> Result<Option<Chain>> {
        loop {
            if let Some(chain) = self.reader.as_mut().and_then(Reader::next).transpose()? {
                let key = Digest::of([chain.id(), chain.seq()].join("\n").as_bytes());
                if self.seen.insert(key) {
                    return Ok(Some(chain));
                }
                let repeat =
                    self.locate(chain.error("has the id and sequence of an earlier chain"));
                self.repeats.get_or_insert((repeat, 0)).1 += 1;
            } else if let Some(path) = self.unopened.split_off_first() {
                self.reader = Some(Reader::open(path)?);
            } else {
                if let Some((first, count)) = self.repeats.take() {
                    tracing::warn!(
                        "left out {count} repeated chain(s), since each counts once: {first}"
                    );
                }
                return Ok(None);
            }
        }
    }
}

impl Iterator for Pool<'_> {
    type Item = Result<Chain>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
