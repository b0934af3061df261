//! What any input file holds, told apart by content.

mod bare;
mod entry;
mod extension;
mod flat_file;
mod format;
mod labels;
mod need;
mod records;

use std::collections::HashMap;

pub use entry::Entry;
pub use extension::{ALIGNMENT_EXTENSIONS, LABEL_EXTENSIONS, has_extension};
pub use format::Format;
pub use labels::labels;
pub use need::Need;
pub use records::Sequences;

use crate::alignment::blocks;
use crate::structure::{Polymer, mmcif, pdb};
use crate::text::Lines;
use crate::{Result, corpus, dssp, psipred, pssm};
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

/// Whether this is a PDB entry's id, of four characters or extended.
pub fn is_pdb_code(text: &str) -> bool {
    crate::structure::id::split(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// A file's name without its folder and extensions: `in/NP_1.2.fasta.pssm.gz` gives `NP_1.2`.
pub fn id_from_name(name: &str) -> &str {
    const EXTENSIONS: [&str; 12] = [
        "gz", "txt", "fa", "faa", "fas", "fasta", "seq", "ascii", "pssm", "pdb", "cif", "ent",
    ];
    let mut id = name.rsplit('/').next().unwrap_or(name);
    let mut typed = false;
    while let Some((stem, extension)) = id.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        let known = EXTENSIONS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension));
        if !known && (typed || extension.starts_with(|c: char| c.is_ascii_digit())) {
            break;
        }
        typed |= !extension.eq_ignore_ascii_case("gz");
        id = stem;
    }
    // The wwPDB calls entry 1abc pdb1abc.ent, or pdb_00001abc_xyz_v1-2.cif.
    let versioned = id.split_once("_xyz").filter(|(code, _)| code.len() == 12);
    (versioned.map(|(code, _)| code).or(id.strip_prefix("pdb")))
        .filter(|code| is_pdb_code(code))
        .unwrap_or(id)
}

#[cfg(test)]
mod tests;
