//! An output replaces only a file of its own kind, and never an input or another output.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::kind::{Kind, head, is_gzip_name};
use crate::atomic::{AtomicFile, FileId, file_id, folder_of, named, standard_stream};

/// Knows one command's inputs, and the outputs that it has allowed.
#[derive(Default)]
pub struct Gate {
    named: HashSet<FileId>,
    folders: Vec<PathBuf>,
    /// With the index of each file's folder. Listed only when a file is about to be replaced.
    in_folders: OnceCell<HashMap<FileId, usize>>,
    outputs: HashSet<PathBuf>,
}

/// A path that may be written.
#[derive(Clone, Debug)]
pub struct Output(PathBuf);

impl Gate {
    /// Takes every file and folder that the command reads; `-` is stdin.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut gate = Self::default();
        for input in inputs {
            let input = input.as_ref();
            let Ok(found) = fs::metadata(unless_dash(input, "/dev/stdin")) else {
                continue;
            };
            gate.named.insert(file_id(&found));
            gate.folders.extend(found.is_dir().then(|| input.into()));
        }
        gate
    }

    /// Call it before the work: it also finds out whether the file can be made. `-` is stdout.
    pub fn allow(&mut self, path: &Path, kind: &Kind) -> io::Result<Output> {
        let output = self.allow_untried(path, kind)?;
        // Opening a pipe twice would end its reader early.
        if path != "-" && (path.is_file() || !path.exists()) {
            AtomicFile::create(path)?;
        }
        Ok(output)
    }

    pub(super) fn allow_untried(&mut self, path: &Path, kind: &Kind) -> io::Result<Output> {
        let refuse = |why: &str| {
            let advice = "choose another name for the output";
            Err(io::Error::other(format!(
                "{} {why}; {advice}",
                path.display()
            )))
        };
        let existing = fs::metadata(unless_dash(path, "/dev/stdout")).ok();
        let is_device = path != "-" && existing.as_ref().is_some_and(|file| !file.is_file());
        if let Some(why) = existing.map_or(Ok(None), |file| self.protection(path, &file, kind))? {
            return refuse(&why);
        }
        if let Some(objection) = kind.objection_to(path) {
            return Err(named(path, io::Error::other(objection)));
        }
        if !is_device && !self.outputs.insert(resolved(path)) {
            return refuse("is another output of this command too");
        }
        Ok(Output(path.into()))
    }

    /// Why the file that is at the path must stay, if it must.
    fn protection(&self, path: &Path, file: &Metadata, kind: &Kind) -> io::Result<Option<String>> {
        if !file.is_file() {
            return Ok(file.is_dir().then(|| "is a folder".into()));
        }
        if self.is_named(file_id(file)) {
            return Ok(Some("is an input, and would be overwritten".into()));
        }
        // What stdout or stderr holds already is appended to.
        if standard_stream(file).is_some() {
            return Ok(None);
        }
        let text = head(path).map_err(|error| named(path, error))?;
        if text.is_empty() {
            return Ok(None);
        }
        Ok(match self.folder_that_reads(file_id(file), &text, kind) {
            Some(folder) => Some(format!(
                "is an input, since it lies in {}",
                folder.display()
            )),
            None if kind.includes(path, &text) => None,
            None if (kind.begins)(&text) => Some(
                "could be your own labels or sequences, so it is not replaced unless you delete it"
                    .into(),
            ),
            None => Some(format!("is not {}, so it is not replaced", kind.name)),
        })
    }

    pub(super) fn is_named(&self, file: FileId) -> bool {
        self.named.contains(&file)
    }

    /// The input folder through which the command would read a file that begins with `text`.
    pub(super) fn folder_that_reads(&self, file: FileId, text: &str, kind: &Kind) -> Option<&Path> {
        if (kind.is_never_input)(text) {
            return None;
        }
        let list = |(index, folder)| {
            let walk = WalkDir::new(folder).follow_links(true).into_iter();
            walk.filter_map(move |entry| {
                Some((file_id(&fs::metadata(entry.ok()?.path()).ok()?), index))
            })
        };
        let all = || self.folders.iter().enumerate().flat_map(list).collect();
        Some(&self.folders[*self.in_folders.get_or_init(all).get(&file)?])
    }

    /// Files that the command will not read, though they lie in an input folder.
    pub(super) fn pass_over(&mut self, file: FileId) {
        self.in_folders.get_mut().map(|all| all.remove(&file));
    }
}

impl Output {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn is_gzipped(&self) -> bool {
        is_gzip_name(&self.0)
    }

    /// What is written is gzipped if the name says so.
    pub fn create(&self) -> io::Result<AtomicFile> {
        let file = self.create_raw()?;
        match self.is_gzipped() {
            true => Ok(file.gzipped()),
            false => Ok(file),
        }
    }

    /// For a writer that asks [`is_gzipped`](Self::is_gzipped) and compresses for itself.
    pub fn create_raw(&self) -> io::Result<AtomicFile> {
        match self.0 == Path::new("-") {
            true => AtomicFile::stdout(),
            false => AtomicFile::create(&self.0),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.create()?;
        file.write_all(bytes)?;
        file.commit()
    }
}

fn unless_dash<'a>(path: &'a Path, stream: &'a str) -> &'a Path {
    if path == "-" { stream.as_ref() } else { path }
}

/// The same for every spelling of a path, whether or not the file is there yet.
fn resolved(path: &Path) -> PathBuf {
    let by_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    let real = path.canonicalize().ok().or_else(by_folder);
    real.unwrap_or_else(|| path.into())
}
