//! Several corpora as one, in which each chain counts once.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use base::Digest;

use super::reader::Reader;
use crate::residues::nucleic;
use crate::{Chain, Error, Labels, Result};

const REPEATED: &str = "repeated chain(s), since each counts once";
const RELABELLED: &str = "repeated chain(s) with other labels than the first copy, which is kept";
const NUCLEIC: &str = "chain(s) as protein all the same";

/// The chains of several corpora, in order, less each that has the id and sequence of an earlier
/// one. A warning at the end counts those.
///
/// One sequence under two ids is two chains: a crystal's copies differ in their labels, and
/// published test sets count each.
pub struct Pool<'a> {
    unopened: &'a [PathBuf],
    reader: Option<Reader<'static>>,
    /// The labels of each id and sequence.
    seen: HashMap<Digest, Digest>,
    /// By what was done and to which chains: the first of them, and how many there are.
    warnings: BTreeMap<(&'static str, &'static str), (Error, usize)>,
}

impl<'a> Pool<'a> {
    /// `-` is stdin.
    pub fn new(paths: &'a [PathBuf]) -> Self {
        Self {
            unopened: paths,
            reader: None,
            seen: HashMap::new(),
            warnings: BTreeMap::new(),
        }
    }

    /// Adds the file and line of the latest chain to a caller's complaint about it.
    pub fn locate(&self, error: Error) -> Error {
        match &self.reader {
            Some(reader) => reader.locate(error),
            None => error,
        }
    }

    fn note(&mut self, warning: (&'static str, &'static str), reason: Error) {
        let reason = self.locate(reason);
        self.warnings.entry(warning).or_insert((reason, 0)).1 += 1;
    }

    fn read(&mut self) -> Result<Option<Chain>> {
        loop {
            if let Some(chain) = self.reader.as_mut().and_then(Reader::next).transpose()? {
                let key = Digest::of([chain.id(), chain.seq()].join("\n").as_bytes());
                let labels = Digest::of(chain.labels().map_or("", Labels::as_str).as_bytes());
                let Some(first) = self.seen.get(&key) else {
                    self.seen.insert(key, labels);
                    if let Err(reason) = nucleic::check(chain.seq().as_bytes(), "") {
                        self.note(("took", NUCLEIC), reason.in_chain(chain.id()));
                    }
                    return Ok(Some(chain));
                };
                let which = if *first == labels {
                    REPEATED
                } else {
                    RELABELLED
                };
                let reason = chain.error("has the id and sequence of an earlier chain");
                self.note(("left out", which), reason);
            } else if let Some(path) = self.unopened.split_off_first() {
                self.reader = Some(Reader::open(path)?);
            } else {
                while let Some(((done, which), (first, count))) = self.warnings.pop_first() {
                    tracing::warn!("{done} {count} {which}: {first}");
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
