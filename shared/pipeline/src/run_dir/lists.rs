//! Which results a run needs, and removing the others.
//!
//! A list has a word and a value on each line.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base::Digest;
use serde::Serialize;

use super::RunDir;

const RESULT: &str = "result";
const EMBEDDING: &str = "embedding";
const INPUT: &str = "input";
const OUTPUT: &str = "output";

#[derive(Debug, Default, Serialize)]
pub struct Pruned {
    pub removed: usize,
    pub bytes: u64,
    pub kept: usize,
}

impl RunDir {
    /// The list of the last training or tuning that began, unless it went on to write a model.
    pub(super) fn latest(&self) -> PathBuf {
        self.0.join("latest.keys")
    }

    fn model(&self) -> PathBuf {
        self.0.join("model.keys")
    }

    fn prediction(&self) -> PathBuf {
        self.0.join("prediction.keys")
    }

    pub(crate) fn begin_list(&self) -> Result<()> {
        let path = self.latest();
        fs::write(&path, "").with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn list(
        &self,
        results: impl Iterator<Item = Digest>,
        embeddings: impl Iterator<Item = Digest>,
    ) -> Result<()> {
        let lines =
            (results.map(|key| (RESULT, key))).chain(embeddings.map(|key| (EMBEDDING, key)));
        append(&self.latest(), lines)
    }

    pub(crate) fn end_list(&self) -> io::Result<()> {
        fs::rename(self.latest(), self.model())
    }

    /// Removes the results that neither the last model nor an unfinished run needs.
    pub fn prune(&self, keeps_embeddings: bool, is_dry: bool) -> Result<Pruned> {
        let _lock = self.own()?;
        let lists = [self.model(), self.latest(), self.prediction()];
        ensure!(
            lists[..2].iter().any(|list| list.exists()),
            "{} does not say what its model needs; run the `train` command once more, which \
             computes nothing again, and then prune",
            self.0.display()
        );
        let mut needed = HashSet::new();
        for list in &lists {
            needed.extend(keys(list, RESULT)?);
            if keeps_embeddings || *list != self.model() {
                needed.extend(keys(list, EMBEDDING)?);
            }
        }
        let (results, mut pruned) = (self.results(), Pruned::default());
        for key in results.keys() {
            if needed.contains(&key) {
                pruned.kept += 1;
                continue;
            }
            pruned.removed += 1;
            pruned.bytes += results.size(key);
            if !is_dry {
                results.remove(key)?;
            }
        }
        Ok(pruned)
    }

    /// Marks a directory whose every result was computed to verify a model.
    pub(super) fn verification(&self) -> PathBuf {
        self.0.join("verification")
    }

    /// Refuses a directory with the results of any other kind of run.
    pub fn begin_verification(&self) -> Result<()> {
        let _lock = self.own()?;
        let is_resumed = self.verification().exists() && !self.model().exists();
        ensure!(
            is_resumed || self.results().keys().is_empty(),
            "{} holds the results of a training, and reusing them would prove nothing; \
             choose another --run-dir",
            self.0.display()
        );
        Ok(fs::write(self.verification(), "")?)
    }

    /// Removes all that the last model needs, and the directory too unless it holds more.
    pub fn clear_model(&self) -> Result<()> {
        self.clear(&self.model(), [RESULT, EMBEDDING])
    }

    /// Before a prediction stores a task's input, and its result.
    pub(crate) fn list_prediction(&self, input: Digest, result: Digest) -> Result<()> {
        append(&self.prediction(), [(INPUT, input), (RESULT, result)])
    }

    /// Notes a prediction's unfinished output, and removes that of one that was killed.
    pub fn replace_output(&self, temporary: Option<&Path>) -> Result<()> {
        for path in values(&self.prediction(), OUTPUT)?.iter().map(Path::new) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(".psrsm-") && name.ends_with(".tmp") {
                let _ = fs::remove_file(path);
            }
        }
        let path = temporary.map(std::path::absolute).transpose()?;
        append(
            &self.prediction(),
            path.iter().map(|path| (OUTPUT, path.display())),
        )
    }

    /// Whether a prediction has finished work here.
    pub fn has_predictions(&self) -> bool {
        let listed = keys(&self.prediction(), RESULT).unwrap_or_default();
        listed.into_iter().any(|key| self.results().contains(key))
    }

    /// Removes all that predictions stored, and the directory too unless it holds more.
    pub fn clear_predictions(&self) -> Result<()> {
        self.clear(&self.prediction(), [RESULT, INPUT])
    }

    fn clear(&self, list: &Path, words: [&str; 2]) -> Result<()> {
        if list.exists() {
            let _lock = self.own()?;
            for key in [keys(list, words[0])?, keys(list, words[1])?].concat() {
                self.results().remove(key)?;
            }
            if self.results().keys().is_empty() {
                let _ = fs::remove_dir_all(self.batches().folder());
            }
            fs::remove_file(list)?;
            self.remove_if_unused();
        }
        Ok(())
    }
}

fn append(
    list: &Path,
    lines: impl IntoIterator<Item = (&'static str, impl Display)>,
) -> Result<()> {
    // Each line begins with the break, so that one which was cut short spoils no other.
    let text = String::from_iter(
        lines
            .into_iter()
            .map(|(word, value)| format!("\n{word} {value}")),
    );
    let file = File::options().append(true).create(true).open(list);
    (file.and_then(|mut file| file.write_all(text.as_bytes())))
        .with_context(|| format!("cannot write {}", list.display()))
}

fn values(list: &Path, word: &str) -> Result<Vec<String>> {
    let text = match fs::read(list) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", list.display()))?,
    };
    let text = String::from_utf8_lossy(&text);
    let lines = text.lines().filter_map(|line| line.split_once(' '));
    Ok(lines
        .filter(|line| line.0 == word)
        .map(|line| line.1.into())
        .collect())
}

fn keys(list: &Path, word: &str) -> Result<Vec<Digest>> {
    Ok(values(list, word)?
        .iter()
        .flat_map(|value| value.parse())
        .collect())
}
