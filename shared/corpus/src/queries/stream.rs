//! The files that are read a record at a time.

use protein::input::{Entry, Format, Need, Sequences};
use protein::text::Lines;
use protein::{Chain, Error, Result, corpus, fasta};

use super::choice::ONLY_LABELS;
use super::ids::Ids;
use crate::Report;

pub(super) enum Stream<'a> {
    Corpus(corpus::Reader<'a>),
    Fasta(Sequences<'a>),
}

impl<'a> Stream<'a> {
    pub fn can_read(format: Format, lines: &mut Lines, need: Need) -> Result<bool> {
        match (format, need) {
            (Format::Fasta, Need::Sequences) => Sequences::can_read(lines),
            _ => Ok(format == Format::Corpus),
        }
    }

    pub fn new(format: Format, lines: Lines<'a>) -> Self {
        let name = lines.name().to_owned();
        match format {
            Format::Corpus => Self::Corpus(corpus::Reader::new(lines)),
            _ => Self::Fasta(Sequences::new(&name, fasta::Reader::new(lines))),
        }
    }

    pub fn locate(&self, error: Error) -> Error {
        match self {
            Self::Corpus(reader) => reader.locate(error),
            Self::Fasta(reader) => error.in_file(reader.name()),
        }
    }

    /// The outer error condemns the file, and the inner one only this record.
    pub fn next_record(
        &mut self,
        earlier: &Ids,
        report: &mut Report,
    ) -> Option<Result<Result<Chain>>> {
        let reader = match self {
            Self::Corpus(reader) => return reader.next_record(),
            Self::Fasta(reader) => reader,
        };
        loop {
            match reader.next()? {
                Err(damage) => return Some(Err(damage)),
                Ok(Entry::Chain { chain, .. }) => return Some(Ok(Ok(chain))),
                Ok(Entry::Unusable { reason, .. }) => return Some(Ok(Err(reason))),
                Ok(Entry::Labels { id, .. }) if !earlier.has(&id) => {
                    return Some(Ok(Err(Error::new(ONLY_LABELS).in_chain(&id))));
                }
                Ok(Entry::Caveat(caveat)) => report.caveats.push(caveat.in_file(reader.name())),
                // The labels of a chain that came before.
                Ok(_) => {}
            }
        }
    }
}
