//! Reads named records as the command needs them: as chains, as labels, or as an alignment.

use std::collections::VecDeque;

use super::entry::Entry;
use super::extension::{A3M_EXTENSIONS, ALIGNMENT_EXTENSIONS, LABEL_EXTENSIONS, has_extension};
use super::labels::{Coil, is_labels, is_likely_labels, is_surely_labels, sequence_and_labels};
use super::need::Need;
use crate::alignment::{self, Alignment};
use crate::fasta::{self, Record};
use crate::residues::{self, nucleic};
use crate::text::{HEAD_BYTES, Lines, words};
use crate::{Chain, Error, Labels, Result, rcsb};

type Emit<'a> = &'a mut dyn FnMut(Entry);

/// One file, and what it is read for.
pub(super) struct Reading<'a> {
    pub name: &'a str,
    /// Names a chain that the content does not.
    pub id: &'a str,
    pub need: Need,
    pub can_search: bool,
}

/// What the start of a FASTA file promises of the rest.
#[derive(PartialEq)]
enum Layout {
    Plain,
    A3m,
    Rcsb,
}

impl Layout {
    fn of(lines: &mut Lines) -> Result<Self> {
        let head = lines.peek(HEAD_BYTES)?;
        let first = fasta::Reader::new(Lines::new("", &head[..])?).next();
        let first = first.and_then(Result::ok);
        let is_a3m = has_extension(lines.name(), &A3M_EXTENSIONS)
            || first.as_ref().is_some_and(alignment::is_annotation);
        match colabfold_chains(&head) {
            2.. => Err(Error::new(
                "this is ColabFold's alignment of a complex; give one alignment for each chain",
            )
            .in_file(lines.name())),
            _ if first.as_ref().is_some_and(rcsb::begins_chain) => Ok(Self::Rcsb),
            chains if chains == 1 || is_a3m => Ok(Self::A3m),
            _ => Ok(Self::Plain),
        }
    }
}

/// The entries of a FASTA file of sequences, a record at a time.
pub struct Sequences<'a> {
    name: String,
    reader: fasta::Reader<'a>,
    pending: VecDeque<Entry>,
}

impl<'a> Sequences<'a> {
    /// Whether each of a FASTA file's records stands alone, for a model that needs only sequences.
    pub fn can_read(lines: &mut Lines) -> Result<bool> {
        Ok(Layout::of(lines)? == Layout::Plain)
    }

    pub fn new(name: &str, reader: fasta::Reader<'a>) -> Self {
        Self {
            name: name.into(),
            reader,
            pending: VecDeque::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Iterator for Sequences<'_> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        let reading = Reading {
            name: &self.name,
            id: "",
            need: Need::Sequences,
            can_search: false,
        };
        while self.pending.is_empty() {
            match self.reader.next()? {
                Ok(record) => reading.records(&[record], &mut |own| self.pending.push_back(own)),
                Err(error) => return Some(Err(error)),
            }
        }
        self.pending.pop_front().map(Ok)
    }
}

impl Reading<'_> {
    pub fn fasta(&self, mut lines: Lines, emit: Emit) -> Result<()> {
        let (layout, reader) = (Layout::of(&mut lines)?, fasta::Reader::new(lines));
        if layout == Layout::Rcsb {
            return read_rcsb(reader, emit);
        }
        let is_a3m = layout == Layout::A3m;
        if self.need == Need::Sequences && !is_a3m {
            return Sequences::new(self.name, reader).try_for_each(|entry| entry.map(&mut *emit));
        }
        let mut records: Vec<Record> = reader.collect::<Result<_>>()?;
        let is_searched = |record: &Record| record.after_nul || alignment::is_annotation(record);
        if self.need == Need::Labels {
            self.records(&records, emit);
        } else if is_a3m || records.iter().any(is_searched) {
            alignment::drop_annotation(&mut records);
            self.alignments(&[records], emit)?;
        } else if has_extension(self.name, &ALIGNMENT_EXTENSIONS) || self.lines_up(&records) {
            self.aligned(records, emit)?;
        } else {
            self.records(&records, emit);
        }
        Ok(())
    }

    /// Rows of equal standing, which are each a chain unless a profile is needed.
    pub fn aligned(&self, rows: Vec<Record>, emit: Emit) -> Result<()> {
        if self.need != Need::Sequences {
            return self.alignments(&[rows], emit);
        }
        rows.iter().for_each(|row| sequences(row, emit));
        Ok(())
    }

    /// Each list of rows is a query and its hits.
    pub fn alignments(&self, rows: &[Vec<Record>], emit: Emit) -> Result<()> {
        let alignments = rows.iter().map(|rows| alignment::from_records(rows));
        let alignments: Vec<Alignment> = alignments.collect::<Result<Vec<_>>>()?.concat();
        if alignments.is_empty() {
            return Err(Error::new("the alignment has no sequences"));
        }
        let is_alone = alignments.len() == 1 && self.name != "stdin";
        for mut alignment in alignments {
            let (first, count) = (alignment.query.id().to_owned(), alignment.sequences);
            // Search tools call queries `query` or `101`, and a profile is known by its file's name.
            let is_nameless = first.eq_ignore_ascii_case("query") || first.parse::<u32>().is_ok();
            if is_alone && (is_nameless || self.need != Need::Sequences) {
                alignment.query = alignment.query.with_id(self.id)?;
            }
            let query = &alignment.query;
            if let Err(reason) = nucleic::check(query.seq().as_bytes(), "") {
                emit(Entry::unusable(query.id(), reason.in_chain(query.id())));
                continue;
            }
            // A corpus is built from thousands, which are counted instead.
            if self.need != Need::Corpus || !has_extension(self.name, &ALIGNMENT_EXTENSIONS) {
                emit(Entry::Caveat(query.error(format!(
                    "read as an alignment of {count} sequence(s), so only its first, {first}, is a chain"
                ))));
            }
            emit(match self.need {
                Need::Sequences => alignment.query.into(),
                _ => Entry::Alignment(alignment),
            });
        }
        Ok(())
    }

    /// Each record as chains, as labels, or as both.
    pub fn records(&self, records: &[Record], emit: Emit) {
        let is_named = has_extension(self.name, &LABEL_EXTENSIONS);
        let all_labels = self.need == Need::Corpus
            && records.iter().all(|record| is_labels(&record.text))
            && records.iter().any(|record| is_likely_labels(&record.text));
        let holds_labels = |index: usize| {
            let (text, before) = (&records[index].text, records[..index].last());
            let follows_sequence = before.is_some_and(|before| {
                before.id == records[index].id && before.text.len() == text.len()
            });
            is_named
                || all_labels
                || is_surely_labels(text)
                || (follows_sequence && is_likely_labels(text))
                || (self.need == Need::Labels && is_labels(text))
        };
        // For each record that has labels, any sequence and those labels.
        let labelled: Vec<_> = (records.iter().enumerate())
            .map(|(index, record)| match sequence_and_labels(record) {
                Some((seq, labels)) => Some((Some(seq), labels)),
                None => holds_labels(index).then(|| (None, record.text.clone())),
            })
            .collect();
        let coil = Coil::of(
            labelled
                .iter()
                .flatten()
                .flat_map(|(_, labels)| labels)
                .copied(),
        );
        for (record, labelled) in records.iter().zip(labelled) {
            let Some((seq, labels)) = labelled else {
                sequences(record, emit);
                continue;
            };
            let (id, labels) = (record.id.clone(), coil.spell(&labels));
            let entry = match seq {
                Some(seq) => Chain::new(id, seq)
                    .and_then(|chain| chain.with_labels(labels))
                    .map(|chain| chain.with_description(&record.description).into()),
                None => Labels::new(labels).map(|labels| Entry::Labels { id, labels }),
            };
            let locate = |reason: Error| reason.in_chain(&record.id).at_line(record.line);
            emit(entry.unwrap_or_else(|reason| Entry::unusable(&record.id, locate(reason))));
        }
    }

    /// Whether records that nothing calls an alignment are one all the same.
    fn lines_up(&self, records: &[Record]) -> bool {
        let has_gaps = |record: &Record| {
            residues::has_gaps(&record.letters())
                && !is_labels(&record.text)
                && sequence_and_labels(record).is_none()
        };
        !self.can_search
            && !has_extension(self.name, &LABEL_EXTENSIONS)
            && records.len() > 1
            && records.iter().any(has_gaps)
            && alignment::from_records(records).is_ok()
    }
}

/// A record's chains, or why it has none, and what was changed or assumed.
pub(super) fn sequences(record: &Record, emit: Emit) {
    let mut changes = Vec::from_iter(record.guess.clone());
    let chains = residues::chains(record, &mut changes);
    if chains.iter().any(|(_, chain)| chain.is_ok()) && !changes.is_empty() {
        let caveat = Error::new(changes.join("; ")).in_chain(&record.id);
        emit(Entry::Caveat(caveat.at_line(record.line)));
    }
    for (id, chain) in chains {
        let locate = |reason: Error| reason.in_chain(&id).at_line(record.line);
        let chain = chain.map(|chain| chain.with_description(&record.description));
        emit(Entry::of(&id, chain.map_err(locate)));
    }
}

fn read_rcsb(records: impl Iterator<Item = Result<Record>>, emit: Emit) -> Result<()> {
    // Two records for each chain in ss.txt, and three in ss_dis.txt.
    let (mut group, mut size) = (Vec::<Record>::new(), 2);
    for record in records {
        let record = record?;
        if !group.is_empty() && (group.len() > 3 || rcsb::begins_chain(&record)) {
            size = group.len();
            rcsb::chain(&group)?
                .into_iter()
                .for_each(|chain| emit(chain.into()));
            group.clear();
        }
        group.push(record);
    }
    if group.len() < size {
        emit(rcsb::unlabelled(&group[0])?.into());
        emit(Entry::Caveat(Error::new(
            "the file is cut short, so its last chain has no labels",
        )));
    } else {
        size = group.len();
        rcsb::chain(&group)?
            .into_iter()
            .for_each(|chain| emit(chain.into()));
    }
    if size == 2 {
        emit(Entry::Caveat(Error::new(
            "ss.txt writes residues missing from a structure as coil; ss_dis.txt tells them apart",
        )));
    }
    Ok(())
}

/// How many chains ColabFold's first line lists: their lengths and copies, as in `#62,40\t1,1`.
fn colabfold_chains(head: &[u8]) -> usize {
    let line = head.split(|byte| b"\r\n".contains(byte)).next();
    let is_list = |text: &[u8]| text.iter().all(|b| *b == b',' || b.is_ascii_digit());
    match Vec::from_iter(words(line.unwrap_or_default()))[..] {
        [[b'#', lengths @ ..], copies]
            if !lengths.is_empty() && is_list(lengths) && is_list(copies) =>
        {
            lengths.split(|&byte| byte == b',').count()
        }
        _ => 0,
    }
}
