//! A folder with a file for each chain.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::gate::{Gate, Output};
use super::kind::{Kind, head};
use crate::atomic::{file_id, named};

const MAX_STEM_BYTES: usize = 150;

pub struct Folder {
    path: PathBuf,
    extension: &'static str,
    kind: &'static Kind,
    gate: Gate,
    earlier: Vec<PathBuf>,
    names: FileNames,
}

impl Folder {
    /// Refuses a folder in which a new file could replace an input.
    pub fn create(
        path: &Path,
        extension: &'static str,
        kind: &'static Kind,
        mut gate: Gate,
    ) -> io::Result<Self> {
        let open = || fs::create_dir_all(path).and_then(|()| fs::read_dir(path));
        let entries = open().map_err(|error| named(path, error))?;
        // Below an input folder, what an earlier run wrote is no input.
        let keeps_outputs = !gate.is_named(file_id(&path.metadata()?));
        let mut earlier = Vec::new();
        for entry in entries {
            let file = entry?.path();
            let is_alike =
                (file.extension()).is_some_and(|own| own.eq_ignore_ascii_case(extension));
            if !file.is_file() {
                continue;
            }
            let (id, text) = (file_id(&file.metadata()?), head(&file).unwrap_or_default());
            let is_own = kind.includes(&file, &text);
            let is_earlier = keeps_outputs && !file.is_symlink() && is_own;
            if !is_alike {
                earlier.extend((is_earlier && !gate.is_named(id)).then_some(file));
                continue;
            }
            if gate.is_named(id) || gate.folder_that_reads(id, &text, kind).is_some() && !is_earlier
            {
                return Err(io::Error::other(format!(
                    "{} holds inputs that end in .{extension}, such as {}; \
                     choose another folder for the output",
                    path.display(),
                    file.display()
                )));
            }
            if is_own {
                gate.pass_over(id);
                earlier.push(file);
            }
        }
        Ok(Self {
            path: path.to_owned(),
            extension,
            kind,
            gate,
            earlier,
            names: FileNames::default(),
        })
    }

    /// What an earlier run wrote here, which must not be read as input.
    pub fn earlier_files(&self) -> impl Iterator<Item = &Path> {
        self.earlier.iter().map(PathBuf::as_path)
    }

    /// Leaves the name of the next chain to another process that writes here.
    pub fn pass(&mut self, id: &str) {
        self.names.next(id, self.extension);
    }

    /// The file of the next chain.
    pub fn allow(&mut self, id: &str) -> io::Result<Output> {
        let path = self.path.join(self.names.next(id, self.extension));
        self.gate.allow_untried(&path, self.kind)
    }
}

/// Gives each chain a name that stays inside its folder and differs from every earlier one, also
/// where the file system ignores case.
#[derive(Default)]
struct FileNames {
    taken: HashSet<String>,
    uses: HashMap<String, usize>,
}

impl FileNames {
    fn next(&mut self, id: &str, extension: &str) -> String {
        let safe = |(index, c): (usize, char)| {
            if c.is_ascii_alphanumeric() || (index > 0 && matches!(c, '.' | '-' | '#')) {
                c
            } else {
                '_'
            }
        };
        let stem: String = id
            .chars()
            .take(MAX_STEM_BYTES)
            .enumerate()
            .map(safe)
            .collect();
        let uses = self.uses.entry(stem.to_ascii_lowercase()).or_default();
        loop {
            *uses += 1;
            let name = match uses {
                // `a-2` would read as a UniProt isoform.
                1 => format!("{stem}.{extension}"),
                _ => format!("{stem}#{uses}.{extension}"),
            };
            if self.taken.insert(name.to_ascii_lowercase()) {
                return name;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_safe_and_distinct() {
        let mut names = FileNames::default();
        let ids = ["../x", "-rf", "sp|P1|é", "a#2", "a", "A"];
        let expected = [
            "_._x.ss2",
            "_rf.ss2",
            "sp_P1__.ss2",
            "a#2.ss2",
            "a.ss2",
            "A#3.ss2",
        ];
        assert_eq!(ids.map(|id| names.next(id, "ss2")), expected);
    }
}
