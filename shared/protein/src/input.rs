//! What any input file holds, told apart by content.

mod bare;
mod entry;
pub(crate) mod extension;
mod flat_file;
mod format;
pub(crate) mod labels;
mod need;
mod records;

use std::collections::HashMap;

pub use entry::Entry;
pub use extension::{
    ALIGNMENT_EXTENSIONS, LABEL_EXTENSIONS, has_extension, id_from_name, is_pdb_code,
};
pub use format::Format;
pub use labels::labels;
pub use need::Need;
pub use records::Sequences;

use crate::alignment::blocks;
use crate::fasta::Record;
use crate::structure::{Polymer, mmcif, pdb};
use crate::text::{Lines, plain};
use crate::{Chain, Error, Result, corpus, dssp, psipred, pssm, residues, table};
use records::Reading;

/// Passes each entry to `emit`. A PSIPRED file gives chains whose labels are its predicted states.
///
/// The name of `lines` is only text: it names the chains that the content does not. A caller that
/// `can_search` a database for profiles needs no alignment, so gaps alone do not make a file one.
pub fn read(
    format: Format,
    lines: Lines,
    need: Need,
    can_search: bool,
    emit: &mut dyn FnMut(Entry),
) -> Result<()> {
    let name = lines.name().to_owned();
    let reading = Reading {
        name: &name,
        id: id_from_name(&name),
        need,
        can_search,
    };
    read_as(format, lines, &reading, emit).map_err(|error| error.in_file(&name))
}

/// One sequence, cleaned as a FASTA record is, and what was changed on the way.
pub fn sequence(id: &str, text: &str) -> Result<(Chain, Vec<String>)> {
    let (mut record, mut changes) = (Record::new(id.as_bytes(), 0), Vec::new());
    (text.lines()).for_each(|line| record.extend(&plain(line.as_bytes())));
    let chain = match <[_; 1]>::try_from(residues::chains(&record, &mut changes)) {
        Ok([(_, chain)]) => chain,
        Err(_) => Err(Error::new("joins several chains; give each on its own")),
    };
    let named = |change| Error::new(change).in_chain(id).to_string();
    Ok((
        chain.map_err(|error| error.in_chain(id))?,
        changes.iter().map(named).collect(),
    ))
}

fn read_as(
    format: Format,
    mut lines: Lines,
    reading: &Reading,
    emit: &mut dyn FnMut(Entry),
) -> Result<()> {
    let id = reading.id;
    match format {
        Format::Corpus if reading.need == Need::Corpus => corpus::Reader::new(lines)
            .try_for_each(|chain| chain.map(|chain| emit(chain.into())))?,
        Format::Corpus => {
            let mut reader = corpus::Reader::new(lines);
            while let Some(record) = reader.next_record() {
                emit(Entry::of("", record?));
            }
        }
        Format::Pssm => {
            let chain = pssm::read(&mut lines, id)?;
            pssm::check(&chain)?;
            emit(chain.into());
        }
        Format::Psipred => psipred::read(&mut lines, id)?
            .into_iter()
            .for_each(|chain| emit(chain.into())),
        Format::Table => {
            let (rows, notes) = table::read(lines, id)?;
            notes.into_iter().for_each(|note| emit(Entry::Caveat(note)));
            (rows.into_iter())
                .for_each(|(line, own)| emit(Entry::of("", own.map_err(|e| e.at_line(line)))));
        }
        Format::Fasta => reading.fasta(lines, emit)?,
        Format::Bare => reading.records(&bare::read(&mut lines, id)?, emit),
        Format::FlatFile => {
            flat_file::read(&mut lines, id, |record| records::sequences(&record, emit))?
        }
        Format::Stockholm => reading.alignments(&blocks::stockholm(&mut lines)?, emit)?,
        Format::Clustal => reading.aligned(blocks::clustal(&mut lines)?, emit)?,
        Format::Dssp => {
            for (id, polymer, labels) in with_ids(id, dssp::read(&mut lines)?) {
                emit(Entry::Chain {
                    chain: polymer.labelled(&id, &labels)?,
                    caveat: polymer.caveat,
                });
            }
        }
        Format::Pdb => emit(Entry::Structure(with_ids(id, pdb::read(&mut lines)?))),
        Format::Mmcif => emit(Entry::Structure(with_ids(id, mmcif::read(&mut lines)?))),
    }
    Ok(())
}

/// Names a structure's chains `ENTRY_CHAIN`, and numbers those that share a name.
fn with_ids<T>(entry: &str, chains: Vec<(Polymer, T)>) -> Vec<(String, Polymer, T)> {
    let alone = chains.len() == 1;
    let mut seen = HashMap::<String, usize>::new();
    let named = chains.into_iter().map(|(polymer, content)| {
        // A file of one chain is often named after it already: 1abc_A, 1abcA.
        let before = entry.strip_suffix(&polymer.name).filter(|_| alone);
        let has_name = before.is_some_and(|before| before.ends_with('_') || is_pdb_code(before));
        let id = if has_name || polymer.name.is_empty() {
            entry.to_owned()
        } else {
            format!("{entry}_{}", polymer.name)
        };
        match *seen
            .entry(id.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1)
        {
            1 => (id, polymer, content),
            count => (format!("{id}.{count}"), polymer, content),
        }
    });
    named.collect()
}

#[cfg(test)]
mod tests;
