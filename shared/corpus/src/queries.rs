//! The chains to predict, from the same files as a corpus.
//!
//! Each record is either given, in order, or named in a warning with the reason.

mod choice;
mod ids;
mod shard;
mod stream;

use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;

use base::Monitor;
use protein::input::{Format, Need};
use protein::text::Lines;
use protein::{Chain, Error, Result};

use crate::build::Sources;
use crate::gather::Gatherer;
use crate::report::listed;
use crate::{Progress, Report};
use choice::choose;
use ids::Ids;
pub use shard::Share;
use stream::Stream;

/// Limits on bytes from a stranger. Each alignment costs a run of psiblast.
const MAX_RECORDS: usize = 100_000;
const MAX_ALIGNMENTS: usize = 16;

/// Chains that a model can predict, at least one, with distinct ids. An error is a damaged file.
pub struct Queries<'a> {
    /// Read and checked already.
    ready: std::vec::IntoIter<Chain>,
    /// A file that follows them, and how many more of its chains are wanted.
    stream: Option<Stream<'a>>,
    wanted: usize,
    is_piped: bool,
    is_sent: bool,
    need: Need,
    longest: usize,
    ids: Ids,
    /// The warnings that have not been taken.
    report: Report,
    skipped: usize,
}

impl<'a> Queries<'a> {
    /// A corpus or a FASTA file of sequences is streamed if it is the only input. Anything else is
    /// read and checked at once.
    ///
    /// If it succeeds, the warnings have moved from `report` to [`take_warnings`](Self::take_warnings).
    pub fn open(
        sources: &Sources,
        need: Need,
        share: Option<Share>,
        progress: Progress,
        report: &mut Report,
    ) -> Result<Self> {
        let can_search = sources.gatherer(need)?.can_search;
        let mut queries = Self::unsearched(sources, need, progress, report)?;
        if let Some(share) = share {
            let is_rereadable = matches!(sources.inputs, [only] if only != "-" && only.is_file());
            let again = (queries.stream.is_some() && is_rereadable)
                .then(|| Self::unsearched(sources, need, progress, report));
            queries = queries.narrowed(share, again.transpose()?)?;
        }
        if can_search {
            let chains = take(&mut queries.ready).collect();
            queries.ready = sources.search(chains, progress, report)?.into_iter();
        }
        Ok(queries)
    }

    fn unsearched(
        sources: &Sources,
        need: Need,
        progress: Progress,
        report: &mut Report,
    ) -> Result<Self> {
        let gatherer = sources.gatherer(need)?;
        let mut queries = Self::new(if gatherer.can_search {
            Need::Sequences
        } else {
            need
        });
        let parts = match sources.inputs {
            [only] if !only.is_dir() => {
                let mut lines = Lines::open(only)?;
                let format = Format::detect(&mut lines)?;
                if !gatherer.can_search && Stream::can_read(format, &mut lines, need)? {
                    let file = if only == "-" {
                        "/dev/stdin".as_ref()
                    } else {
                        only.as_path()
                    };
                    queries.is_piped = !file.is_file();
                    return queries.streaming(Stream::new(format, lines));
                }
                gatherer.source(format, lines, report)?
            }
            _ => gatherer.files(sources.files()?, progress, report)?,
        };
        let (chains, files) = choose(parts, report);
        queries.holding(chains, files, report)
    }

    /// Keeps one shard's chains. `again` is a second reading of a stream, which spares holding them.
    fn narrowed(mut self, share: Share, again: Option<Self>) -> Result<Self> {
        let (Some(mut queries), shard) = (again, share.shard) else {
            let mut chains = self.by_ref().collect::<Result<Vec<_>>>()?;
            let range = share.range(chains.iter().map(Ok))?;
            chains.truncate(range.end);
            (chains.drain(..range.start)).for_each(|chain| (share.passed)(&chain));
            if !share.shard.is_first() {
                self.forget_warnings();
            }
            (self.ready, self.is_piped) = (chains.into_iter(), false);
            return Ok(self);
        };
        let range = share.range(std::iter::from_fn(|| {
            self.forget_warnings();
            self.next()
        }))?;
        for _ in 0..range.start {
            queries
                .next()
                .transpose()?
                .inspect(|chain| (share.passed)(chain));
            queries.forget_warnings();
        }
        // The last shard names the bad records that follow the last chain.
        if !shard.is_last() {
            queries.wanted = range.len() - queries.ready.len();
        }
        Ok(queries)
    }

    /// Reads the content of one file, gzipped or not. It opens no path and keeps no cache, and
    /// kills its tools if `monitor` cancels.
    ///
    /// `name` is only text: it appears in messages and names a chain that the content does not.
    pub fn from_bytes(
        name: &str,
        bytes: &'a [u8],
        need: Need,
        max_text_bytes: u64,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mut lines = Lines::new(name, bytes)?
            .limit(max_text_bytes)
            .limit_records(MAX_RECORDS);
        let format = Format::detect(&mut lines)?;
        let mut queries = Self::new(need);
        queries.is_sent = true;
        if format == Format::Corpus {
            return queries.streaming(Stream::new(format, lines));
        }
        let gatherer = Gatherer {
            need,
            max_chains: Some(MAX_RECORDS),
            max_alignments: Some(MAX_ALIGNMENTS),
            monitor: Some(monitor),
            ..Gatherer::default()
        };
        let mut report = Report::default();
        let (chains, files) = choose(gatherer.source(format, lines, &mut report)?, &mut report);
        queries.holding(chains, files, &mut report)
    }

    /// Reads a user's own text, with no limit on its records. `name` is as in `from_bytes`.
    pub fn from_text(name: &str, text: &'a str, need: Need) -> Result<Self> {
        let (mut lines, mut report) = (Lines::new(name, text.as_bytes())?, Report::default());
        let gatherer = Gatherer {
            need,
            ..Gatherer::default()
        };
        let parts = gatherer.source(Format::detect(&mut lines)?, lines, &mut report)?;
        let (chains, files) = choose(parts, &mut report);
        Self::new(need).holding(chains, files, &mut report)
    }

    /// Skips the chains of more residues than a server takes. It fails if no other is left.
    pub fn up_to(mut self, longest: usize) -> Result<Self> {
        self.longest = longest;
        if self
            .ready
            .as_slice()
            .iter()
            .all(|chain| chain.len() <= longest)
        {
            return Ok(self);
        }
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

    /// Whether the chains come through a pipe, which may be slow to end.
    pub fn is_piped(&self) -> bool {
        self.is_piped
    }

    fn forget_warnings(&mut self) {
        self.report = Report::default();
    }

    fn new(need: Need) -> Self {
        Self {
            ready: Vec::new().into_iter(),
            stream: None,
            wanted: usize::MAX,
            is_piped: false,
            is_sent: false,
            need,
            longest: usize::MAX,
            ids: Ids::default(),
            report: Report::default(),
            skipped: 0,
        }
    }

    fn holding(
        mut self,
        chains: Vec<Chain>,
        files: Vec<Arc<str>>,
        report: &mut Report,
    ) -> Result<Self> {
        self.report.caveats = take(&mut report.caveats);
        self.report.skipped_files = take(&mut report.skipped_files);
        self.report.skipped_chains = take(&mut report.skipped_chains);
        let admitted = (chains.into_iter().zip(files))
            .filter_map(|(chain, file)| self.admit(Ok(chain), |error| error.in_file(&file)));
        let chains = admitted.collect();
        self.starting_with(chains)
    }

    fn streaming(mut self, stream: Stream<'a>) -> Result<Self> {
        self.stream = Some(stream);
        let first = self.next().transpose()?;
        self.starting_with(Vec::from_iter(first))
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
        let chain = record.and_then(|chain| self.need.check(&chain, self.is_sent).map(|()| chain));
        let chain = chain.and_then(|chain| {
            check_length(&chain, self.longest)?;
            let id = self.ids.unused(chain.id());
            if id != chain.id() {
                let caveat = format!("an earlier chain has this id, so this one is called {id}");
                self.report.caveats.push(locate(chain.error(caveat)));
            }
            chain.with_id(id)
        });
        let skip = |reason| self.report.skipped_chains.push(locate(reason));
        chain.map_err(skip).ok()
    }
}

impl Iterator for Queries<'_> {
    type Item = Result<Chain>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(chain) = self.ready.next() {
            return Some(Ok(chain));
        }
        self.wanted = self.wanted.checked_sub(1)?;
        let mut reader = self.stream.take()?;
        let chain = loop {
            match reader.next_record(&self.ids, &mut self.report)? {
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
            None,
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
