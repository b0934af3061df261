//! A folder with a file for each chain.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use base::atomic::AtomicFile;
use protein::{Error, Result};

const MAX_STEM_BYTES: usize = 150;

pub struct OutputFolder {
    path: PathBuf,
    extension: &'static str,
    earlier: Vec<PathBuf>,
    names: FileNames,
}

impl OutputFolder {
    /// Refuses a folder in which a new file could replace one of the `inputs`.
    pub fn create(path: &Path, extension: &'static str, inputs: &[PathBuf]) -> Result<Self> {
        let has_extension = |path: &Path| {
            path.extension()
                .is_some_and(|own| own.eq_ignore_ascii_case(extension))
        };
        let prepare = || {
            fs::create_dir_all(path)?;
            let files = fs::read_dir(path)?
                .map(|entry| Ok(entry?.path()))
                .collect::<io::Result<Vec<_>>>()?;
            io::Result::Ok((path.canonicalize()?, files))
        };
        let (real, mut earlier) =
            prepare().map_err(|error| Error::new(error).in_file(path.display()))?;
        earlier.retain(|file| has_extension(file));
        // Of the output formats, only FASTA could be an input that a folder holds.
        let is_at_risk = |input: PathBuf| match input.is_dir() {
            true => extension == "fasta" && real.starts_with(input),
            false => has_extension(&input) && input.parent() == Some(&real),
        };
        if !earlier.is_empty()
            && inputs
                .iter()
                .filter_map(|input| input.canonicalize().ok())
                .any(is_at_risk)
        {
            let cause = format!(
                "holds inputs that end in .{extension}; choose another folder for the output"
            );
            return Err(Error::new(cause).in_file(path.display()));
        }
        Ok(Self {
            path: path.to_owned(),
            extension,
            earlier,
            names: FileNames::default(),
        })
    }

    /// What an earlier run may have written here, which is no input.
    pub fn earlier_files(&self) -> impl Iterator<Item = &Path> {
        self.earlier.iter().map(PathBuf::as_path)
    }

    pub fn create_file(&mut self, id: &str) -> io::Result<AtomicFile> {
        AtomicFile::create(&self.path.join(self.names.next(id, self.extension)))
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
            if c.is_ascii_alphanumeric() || (index > 0 && matches!(c, '.' | '-')) {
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
                1 => format!("{stem}.{extension}"),
                _ => format!("{stem}-{uses}.{extension}"),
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
        let ids = ["../x", "-rf", "sp|P1|é", "a-2", "a", "A"];
        let expected = [
            "_._x.ss2",
            "_rf.ss2",
            "sp_P1__.ss2",
            "a-2.ss2",
            "a.ss2",
            "A-3.ss2",
        ];
        assert_eq!(ids.map(|id| names.next(id, "ss2")), expected);
    }
}
