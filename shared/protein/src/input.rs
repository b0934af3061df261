//! What any input file holds, told apart by content.

mod format;
mod records;

use std::collections::HashMap;

pub use format::Format;
pub use records::{ALIGNMENT_EXTENSIONS, LABEL_EXTENSIONS, labels};

use crate::alignment::{Alignment, stockholm};
use crate::structure::{Backbone, Polymer, mmcif, pdb};
use crate::text::Lines;
use crate::{Chain, Error, Labels, Result, corpus, dssp, psipred, pssm};

#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    /// A sequence, perhaps with labels or a profile.
    Chain {
        chain: Chain,
        /// What a user should know of how its sequence came about.
        caveat: Option<String>,
    },
    /// Labels that came with no sequence.
    Labels {
        id: String,
        labels: Labels,
    },
    Alignment(Alignment),
    /// Each protein chain with its id. They stay together, because a sheet can span chains.
    Structure(Vec<(String, Polymer, Vec<Backbone>)>),
    /// What a user should know of the whole file.
    Caveat(&'static str),
}

impl From<Chain> for Entry {
    fn from(chain: Chain) -> Self {
        Self::Chain {
            chain,
            caveat: None,
        }
    }
}

/// Passes each entry to `emit`. A PSIPRED file gives chains whose labels are its predicted states.
///
/// The name of `lines` is only text: it names the chains that the content does not.
pub fn read(format: Format, lines: Lines, emit: &mut dyn FnMut(Entry)) -> Result<()> {
    let name = lines.name().to_owned();
    read_as(format, lines, &name, emit).map_err(|error| error.in_file(&name))
}

fn read_as(
    format: Format,
    mut lines: Lines,
    name: &str,
    emit: &mut dyn FnMut(Entry),
) -> Result<()> {
    let id = id_from_name(name);
    match format {
        Format::Corpus => corpus::Reader::new(lines)
            .try_for_each(|chain| chain.map(|chain| emit(chain.into())))?,
        Format::Pssm => {
            let chain = pssm::read(&mut lines, id)?;
            pssm::check(&chain)?;
            emit(chain.into());
        }
        Format::Psipred => psipred::read(&mut lines, id)?
            .into_iter()
            .for_each(|chain| emit(chain.into())),
        Format::Fasta => records::read(lines, emit)?,
        Format::Stockholm => alignment_entries(stockholm::read(&mut lines)?, name, emit)?,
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

/// A file's only alignment takes the file's name, since search tools call queries `query` or `101`.
fn alignment_entries(
    alignments: Vec<Alignment>,
    name: &str,
    emit: &mut dyn FnMut(Entry),
) -> Result<()> {
    if alignments.is_empty() {
        return Err(Error::new("the alignment has no sequences"));
    }
    let rename = alignments.len() == 1 && name != "stdin";
    for mut alignment in alignments {
        if rename {
            alignment.query = alignment.query.with_id(id_from_name(name))?;
        }
        emit(Entry::Alignment(alignment));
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

/// Whether this is a PDB entry's four-character code.
pub fn is_pdb_code(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() == 3 && rest.iter().all(u8::is_ascii_alphanumeric))
}

/// Whether a file's name ends in one of these, before any `.gz`.
pub fn has_extension(name: &str, extensions: &[&str]) -> bool {
    let mut parts = name
        .rsplit('.')
        .skip_while(|part| part.eq_ignore_ascii_case("gz"));
    let last = parts.next().filter(|_| parts.next().is_some());
    last.is_some_and(|last| {
        extensions
            .iter()
            .any(|extension| extension.eq_ignore_ascii_case(last))
    })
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
    // The wwPDB calls entry 1abc pdb1abc.ent.
    id.strip_prefix("pdb")
        .filter(|code| is_pdb_code(code))
        .unwrap_or(id)
}

#[cfg(test)]
mod tests;
