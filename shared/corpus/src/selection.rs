//! A PISCES list, or any list of ids.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use protein::input::is_pdb_code;
use protein::structure;
use protein::text::Lines;
use protein::{Error, Result};

use crate::pairing::key;

const HEADERS: [&str; 8] = [
    "ids", "id", "pdbchain", "chain", "pdb", "pdb_id", "entry", "name",
];

#[derive(Debug, Clone, Default)]
pub struct Selection {
    name: String,
    /// As the list spells them, with their lines.
    ids: Vec<(String, u64)>,
    by_key: HashMap<String, usize>,
    entries: HashSet<String>,
}

impl Selection {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(Lines::open(path)?)
    }

    pub(crate) fn parse(mut lines: Lines) -> Result<Self> {
        let mut selection = Self {
            name: lines.name().to_owned(),
            ..Self::default()
        };
        let mut columns = None;
        while lines.advance_to_text()? {
            let line = String::from_utf8_lossy(lines.line());
            if let Some(header) = Columns::of_header(&line).filter(|_| selection.ids.is_empty()) {
                columns = Some(header);
                continue;
            }
            let in_columns = columns.as_ref().and_then(|columns| columns.id(&line));
            for id in in_columns.map_or_else(|| ids(&line), |id| vec![id]) {
                let key = key(&id);
                selection.entries.extend(entry_of(&key));
                selection.by_key.entry(key).or_insert_with(|| {
                    selection.ids.push((id, lines.number()));
                    selection.ids.len() - 1
                });
            }
        }
        if selection.ids.is_empty() {
            return Err(Error::new("the list holds no ids").in_file(lines.name()));
        }
        Ok(selection)
    }

    /// The items of the list that choose this id: the id itself, or its whole PDB entry.
    pub(crate) fn items(&self, id: &str) -> impl Iterator<Item = usize> + use<> {
        let plain = key(&without_assembly(id));
        let entry = entry_of(&plain).and_then(|entry| self.by_key.get(&entry));
        let own = (self.by_key.get(&key(id))).or_else(|| self.by_key.get(&plain));
        [own.copied(), entry.copied()].into_iter().flatten()
    }

    pub(crate) fn has(&self, id: &str) -> bool {
        self.items(id).next().is_some()
    }

    /// False if a file's name shows it to be a PDB entry of which nothing is chosen.
    pub(crate) fn may_want(&self, stem: &str) -> bool {
        !is_pdb_code(stem) || self.entries.contains(&key(stem))
    }

    /// A reason for each item that is not among those `found`.
    pub(crate) fn missing(&self, found: &HashSet<usize>) -> Vec<Error> {
        let missing = self
            .ids
            .iter()
            .enumerate()
            .filter(|(item, _)| !found.contains(item));
        let reason = Error::new("selected, but in no input").in_file(&self.name);
        missing
            .map(|(_, (id, line))| reason.clone().at_line(*line).in_chain(id))
            .collect()
    }
}

/// Where a table has its ids, if that is not simply its first column.
struct Columns {
    id: usize,
    chain: Option<usize>,
}

impl Columns {
    fn of_header(line: &str) -> Option<Self> {
        let is_chain = |name: &str| ["chain", "chainid", "authasymid"].contains(&name);
        let is_id = |name: &str| ["id", "pdb", "pdbid", "entryid", "pdbchain"].contains(&name);
        let names = cells(line).map(|name| name.to_lowercase().replace([' ', '_'], ""));
        let names = Vec::from_iter(names);
        let id = names.iter().position(|name| is_id(name))?;
        let chain = names.iter().position(|name| is_chain(name));
        (id > 0 || chain.is_some()).then_some(Self { id, chain })
    }

    fn id(&self, line: &str) -> Option<String> {
        let cell = |column| cells(line).nth(column).filter(|cell| !cell.is_empty());
        let id = cell(self.id).filter(|_| !line.starts_with('#'))?;
        let chain = self.chain.and_then(cell).filter(|_| is_pdb_code(id));
        Some(chain.map_or_else(|| id.into(), |chain| format!("{id}_{chain}")))
    }
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    (line.split(['\t', ',', ';'])).map(|cell| cell.trim().trim_matches('"'))
}

/// RCSB calls a biological assembly of 1abc `1abc-assembly1`.
fn without_assembly(id: &str) -> String {
    match id.split_once("-assembly") {
        Some((entry, rest)) => entry.to_owned() + rest.trim_start_matches(char::is_numeric),
        None => id.to_owned(),
    }
}

/// As against a length, a resolution or a method, which may follow an entry too.
fn is_chain_name(field: &str) -> bool {
    let bytes = field.as_bytes();
    field.starts_with(|c: char| c.is_ascii_alphabetic())
        && bytes.iter().all(u8::is_ascii_alphanumeric)
        && (bytes.len() <= 2 || bytes.iter().all(|byte| *byte == bytes[0]))
}

/// The PDB entry of a key.
fn entry_of(key: &str) -> Option<String> {
    let (entry, rest) = structure::id::split(key)?;
    (rest.is_empty() || rest.starts_with('_')).then_some(entry)
}

/// A line's first field with any chain after it, or all of them if most are PDB ids, as in RCSB's comma-separated lists.
fn ids(line: &str) -> Vec<String> {
    let fields = line
        .split([' ', '\t', ',', ';', '\u{a0}'])
        .map(|field| field.trim_matches(['"', '\'', '>']));
    let mut fields: Vec<&str> = fields.filter(|field| !field.is_empty()).collect();
    let is_pdb_id = |field: &str| entry_of(&key(field)).is_some();
    // A length of 1330 looks like an id, and so makes no list by itself. 1E65 is an id.
    let is_number = |field: &str| field.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    let is_list = (fields.iter().skip(1)).any(|field| is_pdb_id(field) && !is_number(field))
        && 2 * fields.iter().filter(|field| is_pdb_id(field)).count() > fields.len();
    let is_header = |first: &str| {
        HEADERS
            .iter()
            .any(|header| header.eq_ignore_ascii_case(first))
    };
    if fields.first().is_some_and(|first| {
        first.starts_with('#') || first.starts_with("sep=") || is_header(first)
    }) {
        fields.clear();
    } else if let [entry, chain, ..] = fields[..]
        && is_pdb_code(entry)
        && is_chain_name(chain)
    {
        return vec![format!("{entry}_{chain}")];
    } else if !is_list {
        fields.truncate(1);
    }
    fields.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_id_of_a_list_is_lost_for_looking_like_a_number_or_beside_a_slip() {
        for line in [
            "1UBI,1E65",
            "1UBI,2ABC,1914",
            "1UBI,2ABC,oops",
            "pdb_00001ubi,pdb_10021abcA",
        ] {
            assert_eq!(ids(line).join(","), line);
        }
        assert_eq!(ids("1E65A 1330 1200.5"), ["1E65A"]);
    }

    #[test]
    fn a_header_names_the_columns_of_entry_and_chain() {
        for text in [
            "length,id\n1330,1ubiB\n",
            "PDB ID\tTitle\tChain\n1UBI\tA b\tB\n",
        ] {
            let selection = Selection::parse(Lines::new("list", text.as_bytes()).unwrap()).unwrap();
            assert_eq!(selection.ids.len(), 1);
            assert!(
                selection.has("1UBI_B") && !selection.has("1UBI_A"),
                "{text}"
            );
        }
    }

    #[test]
    fn a_second_column_may_name_the_chain_and_an_assembly_is_of_its_entry() {
        let text = "1ubi B\n2ubi,AAA,76\n4ubi 76\n5ubi NMR\n";
        let selection = Selection::parse(Lines::new("list", text.as_bytes()).unwrap()).unwrap();
        for id in [
            "1ubi_B",
            "2ubi_AAA",
            "5ubi-assembly1_A-2",
            "pdb_00004ubi-assembly1_A",
            "1ubi-assembly2_B",
        ] {
            assert!(selection.has(id), "{id}");
        }
        for id in ["1ubi_A", "2ubi_A", "1ubi-assembly2_A"] {
            assert!(!selection.has(id), "{id}");
        }
    }

    #[test]
    fn lists_choose_chains_and_whole_entries() {
        let text = "IDs length Exptl.\n# note\n12ASA 1330 XRAY 2.2\n\"6XY7AAA\",1200\n1abc, 2def_B\nP12345\n";
        let selection = Selection::parse(Lines::new("list", text.as_bytes()).unwrap()).unwrap();
        for id in ["12as_A", "6xy7:AAA", "1ABC_Z", "2DEFB", "P12345"] {
            assert!(selection.has(id), "{id}");
        }
        for id in ["12AS_a", "12AS_B", "6XY7_A", "1330", "1200", "IDs"] {
            assert!(!selection.has(id), "{id}");
        }
        assert!(
            selection.may_want("12as")
                && selection.may_want("model")
                && !selection.may_want("9xyz")
        );
        let missing = selection.missing(&(0..4).collect());
        assert_eq!(
            missing[0].to_string(),
            "list, line 6, chain P12345: selected, but in no input"
        );
    }
}
