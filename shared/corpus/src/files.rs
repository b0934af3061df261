//! The files under a command's inputs.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use protein::input::{ALIGNMENT_EXTENSIONS, LABEL_EXTENSIONS, has_extension, id_from_name};
use protein::{Error, Result};
use walkdir::WalkDir;

const STRUCTURE_EXTENSIONS: [&str; 4] = ["pdb", "ent", "cif", "mmcif"];
const OTHER_EXTENSIONS: [&str; 7] = ["pssm", "jsonl", "fa", "faa", "fas", "fasta", "seq"];

pub struct InputFile {
    pub path: PathBuf,
    pub name: String,
    /// Whether it was named, as against found in a folder.
    pub(crate) named: bool,
}

impl InputFile {
    pub fn is_structure(&self) -> bool {
        has_extension(&self.name, &STRUCTURE_EXTENSIONS)
    }

    pub fn is_alignment(&self) -> bool {
        has_extension(&self.name, &ALIGNMENT_EXTENSIONS)
    }

    /// psrsm writes FASTA only for states, and those would pass for a sequence or for labels.
    pub fn is_earlier_prediction(&self) -> bool {
        !self.named
            && has_extension(&self.name, &["fasta", "fa"])
            && base::atomic::is_as_written(&self.path)
    }

    /// Whether the user surely meant it to be read. Folders also hold notes, logs and scripts.
    pub fn is_meant(&self) -> bool {
        self.named
            || self.is_structure()
            || self.is_alignment()
            || has_extension(&self.name, &LABEL_EXTENSIONS)
            || has_extension(&self.name, &OTHER_EXTENSIONS)
    }
}

/// The named files and, of each folder, the files whose names promise strings of states.
pub fn with_states(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for input in inputs.chunks(1) {
        let mut files = list(input, &[])?;
        files.retain(|file| {
            file.named
                || has_extension(&file.name, &["ss2", "horiz"])
                || has_extension(&file.name, &LABEL_EXTENSIONS)
        });
        if files.is_empty() {
            let cause = "holds no secondary structure; give --ss-model to predict it first";
            return Err(Error::new(cause).in_file(input[0].display()));
        }
        paths.extend(files.into_iter().map(|file| file.path));
    }
    Ok(paths)
}

/// Walks folders in the order of names, past hidden files and past the `excluded` files and folders.
pub fn list(inputs: &[PathBuf], excluded: &[PathBuf]) -> Result<Vec<InputFile>> {
    let excluded: HashSet<PathBuf> = excluded
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let excluded_names: HashSet<&OsStr> = excluded
        .iter()
        .filter_map(|path| path.file_name())
        .collect();
    let is_unwanted = |path: &Path, name: &OsStr| {
        name.as_encoded_bytes().starts_with(b".")
            || name == "__MACOSX"
            || (excluded_names.contains(name)
                && path
                    .canonicalize()
                    .is_ok_and(|path| excluded.contains(&path)))
    };
    let file = |path: PathBuf, named| InputFile {
        name: path.display().to_string(),
        path,
        named,
    };
    let mut files = Vec::new();
    for input in inputs {
        if input == "-"
            || !input
                .metadata()
                .map_err(|error| Error::new(error).in_file(input.display()))?
                .is_dir()
        {
            files.push(file(input.clone(), true));
            continue;
        }
        let before = files.len();
        let walk = WalkDir::new(input)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        for entry in walk.filter_entry(|entry| {
            entry.depth() == 0 || !is_unwanted(entry.path(), entry.file_name())
        }) {
            let entry = entry.map_err(Error::new)?;
            if entry.file_type().is_file() {
                files.push(file(entry.into_path(), false));
            }
        }
        if files.len() == before {
            return Err(Error::new("the folder holds no files").in_file(input.display()));
        }
    }
    drop_superseded(&mut files);
    Ok(files)
}

/// An alignment that lies in a folder is not needed if its PSSM lies beside it.
fn drop_superseded(files: &mut Vec<InputFile>) {
    let is_candidate = |file: &InputFile| !file.named && file.is_alignment();
    if files.iter().any(is_candidate) {
        let pssms = files
            .iter()
            .filter(|file| has_extension(&file.name, &["pssm"]));
        let place = |file: &InputFile| file.path.with_file_name(id_from_name(&file.name));
        let places: HashSet<PathBuf> = pssms.map(place).collect();
        files.retain(|file| !(is_candidate(file) && places.contains(&place(file))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pssm_beside_an_alignment_supersedes_it() {
        let mut files = ["a/query.pssm", "a/query.a3m", "b/query.a3m"]
            .map(|name| InputFile {
                path: name.into(),
                name: name.into(),
                named: false,
            })
            .into();
        drop_superseded(&mut files);
        let names: Vec<_> = files.iter().map(|file| &file.name).collect();
        assert_eq!(names, ["a/query.pssm", "b/query.a3m"]);
    }
}
