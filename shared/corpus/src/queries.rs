//! The chains to predict, from the same files as a corpus.
//!
//! Each record is either given, in order, or named in a warning with the reason.

mod choice;

use std::collections::HashMap;
use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;

use protein::input::{Format, Need};
use protein::text::Lines;
use protein::{Chain, Error, Result, corpus};

use crate::build::Sources;
use crate::gather::Gatherer;
use crate::report::listed;
use crate::{Progress, Report};
use choice::choose;

/// Limits on bytes from a stranger. Each alignment costs a run of psiblast.
const MAX_RECORDS: usize = 100_000;
const MAX_ALIGNMENTS: usize = 16;

/// Chains that a model can predict, at least one, with distinct ids. An error is a damaged corpus.
pub struct Queries<'a> {
    /// Read and checked already.
    ready: std::vec::IntoIter<Chain>,
    /// A corpus that follows them.
    stream: Option<corpus::Reader<'a>>,
    need: Need,
    longest: usize,
    /// How often each id has come.
    ids: HashMap<String, usize>,
    /// The warnings that have not been taken.
    report: Report,
    skipped: usize,
}

impl<'a> Queries<'a> {
    /// A corpus that is the only input is streamed. Anything else is read and checked at once.
    ///
    /// If it succeeds, the warnings have moved from `report` to [`take_warnings`](Self::take_warnings).
    pub fn open(
        sources: &Sources,
        need: Need,
        progress: Progress,
        report: &mut Report,
    ) -> Result<Self> {
        let gatherer = sources.gatherer(need)?;
        let parts = match sources.inputs {
            [only] if !only.is_dir() => {
                let mut lines = Lines::open(only)?;
                match Format::detect(&mut lines)? {
                    Format::Corpus if !gatherer.can_search => return Self::stream(lines, need),
                    format => gatherer.source(format, lines, report)?,
                }
            }
            _ => gatherer.files(sources.files()?, progress, report)?,
        };
        let (mut chains, files) = choose(parts, report);
        if gatherer.can_search {
            chains = sources.search(chains, progress, report)?;
        }
        Self::of(chains, files, need, report)
    }

    /// Reads the content of one file, gzipped or not. It opens no path and keeps no cache.
    ///
    /// `name` is only text: it appears in messages and names a chain that the content does not.
    pub fn from_bytes(
        name: &str,
        bytes: &'a [u8],
        need: Need,
        max_text_bytes: u64,
    ) -> Result<Self> {
        let mut lines = Lines::new(name, bytes)?
            .limit(max_text_bytes)
            .limit_records(MAX_RECORDS);
        let format = Format::detect(&mut lines)?;
        if format == Format::Corpus {
            return Self::stream(lines, need);
        }
        let gatherer = Gatherer {
            need,
            max_chains: Some(MAX_RECORDS),
            max_alignments: Some(MAX_ALIGNMENTS),
            ..Gatherer::default()
        };
        let mut report = Report::default();
        let (chains, files) = choose(gatherer.source(format, lines, &mut report)?, &mut report);
        Self::of(chains, files, need, &mut report)
    }

    /// Skips the chains of more residues than a server takes. It fails if no other is left.
    pub fn up_to(mut self, longest: usize) -> Result<Self> {
        self.longest = longest;
        let mut chains = Vec::new();
        for chain in take(&mut self.ready) {
            match check_length(&chain, longest) {
                Ok(()) => chains.push(chain),
                Err(reason) => self.report.skipped_chains.push(reason),
            }
        }
        if chains.is_empty() {
            chains.extend(self.next().transpose()?);
        }
        self.starting_with(chains)
    }

    /// What has been skipped or changed since the last call, each with its place and reason.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.skipped = self.skipped();
        take(&mut self.report).warnings().collect()
    }

    /// How many records and files have been skipped so far.
    pub fn skipped(&self) -> usize {
        self.skipped + self.report.skipped_chains.len() + self.report.skipped_files.len()
    }

    fn new(stream: Option<corpus::Reader<'a>>, need: Need) -> Self {
        Self {
            ready: Vec::new().into_iter(),
            stream,
            need,
            longest: usize::MAX,
            ids: HashMap::new(),
            report: Report::default(),
            skipped: 0,
        }
    }

    fn of(
        chains: Vec<Chain>,
        files: Vec<Arc<str>>,
        need: Need,
        report: &mut Report,
    ) -> Result<Self> {
        let mut queries = Self::new(None, need);
        queries.report.caveats = take(&mut report.caveats);
        queries.report.skipped_files = take(&mut report.skipped_files);
        queries.report.skipped_chains = take(&mut report.skipped_chains);
        let admitted = (chains.into_iter().zip(files))
            .filter_map(|(chain, file)| queries.admit(Ok(chain), |error| error.in_file(&file)));
        let chains = admitted.collect();
        queries.starting_with(chains)
    }

    fn stream(lines: Lines<'a>, need: Need) -> Result<Self> {
        let mut queries = Self::new(Some(corpus::Reader::new(lines)), need);
        let first = queries.next().transpose()?;
        queries.starting_with(Vec::from_iter(first))
    }

    fn starting_with(self, chains: Vec<Chain>) -> Result<Self> {
        if !chains.is_empty() {
            let ready = chains.into_iter();
            return Ok(Self { ready, ..self });
        }
        let reasons = [self.report.skipped_chains, self.report.skipped_files].concat();
        Err(match &reasons[..] {
            [] => Error::new("the inputs hold no chain"),
            [only] => only.clone(),
            all => Error::new(format!(
                "none of the {} records can be predicted:{}",
                all.len(),
                listed(all)
            )),
        })
    }

    fn admit(&mut self, record: Result<Chain>, locate: impl Fn(Error) -> Error) -> Option<Chain> {
        let chain = record.and_then(|chain| self.need.check(&chain).map(|()| chain));
        let chain = chain.and_then(|chain| {
            check_length(&chain, self.longest)?;
            let id = self.unused_id(chain.id());
            if id != chain.id() {
                let caveat = format!("an earlier chain has this id, so this one is called {id}");
                self.report.caveats.push(locate(chain.error(caveat)));
            }
            chain.with_id(id)
        });
        let skip = |reason| self.report.skipped_chains.push(locate(reason));
        chain.map_err(skip).ok()
    }

    /// `a-2` would read as a UniProt isoform, `a.2` as a version and `a_2` as a chain of a complex.
    fn unused_id(&mut self, id: &str) -> String {
        let mut unused = id.to_owned();
        while let Some(count) = self.ids.get_mut(&unused) {
            *count += 1;
            unused = format!("{unused}#{count}");
        }
        self.ids.insert(unused.clone(), 1);
        unused
    }
}

impl Iterator for Queries<'_> {
    type Item = Result<Chain>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(chain) = self.ready.next() {
            return Some(Ok(chain));
        }
        let mut reader = self.stream.take()?;
        let chain = loop {
            match reader.next_record()? {
                Ok(record) => match self.admit(record, |error| reader.locate(error)) {
                    Some(chain) => break chain,
                    None => continue,
                },
                Err(damage) => return Some(Err(damage)),
            }
        };
        self.stream = Some(reader);
        Some(Ok(chain))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let ready = self.ready.len();
        (ready, self.stream.is_none().then_some(ready))
    }
}

/// Refuses a chain of more residues than a server takes.
pub fn check_length(chain: &Chain, most: usize) -> Result<()> {
    match chain.len() {
        length if length <= most => Ok(()),
        length => Err(chain.error(format!(
            "has {length} residues, and the server takes {most} at most"
        ))),
    }
}

/// Every chain in these files and folders, whether or not it has a profile. Warnings are logged.
pub fn read_each(inputs: &[PathBuf]) -> Result<Vec<Chain>> {
    let mut chains = Vec::new();
    for inputs in inputs.chunks(1) {
        let sources = Sources {
            inputs,
            ..Sources::default()
        };
        let mut queries = Queries::open(
            &sources,
            Need::Sequences,
            &|_, _, _| (),
            &mut Report::default(),
        )?;
        chains.extend(queries.by_ref().collect::<Result<Vec<_>>>()?);
        for warning in queries.take_warnings() {
            tracing::warn!("{warning}");
        }
    }
    Ok(chains)
}

#[cfg(test)]
mod tests;
