//! Outside programs: finding them, running them, and saying what went wrong.

mod database;
mod mkdssp;
mod mmseqs;
mod psiblast;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use base::cleanup::{self, Temporary};
pub use database::Database;
pub(crate) use database::Profile;
pub(crate) use mkdssp::Mkdssp;
pub use mmseqs::Mmseqs;
use protein::{Error, Result};
pub(crate) use psiblast::Psiblast;

const BLAST_SOURCE: &str = "BLAST+ (apt install ncbi-blast+, or conda install -c bioconda blast)";

/// A program on the PATH.
#[derive(Debug, Clone)]
struct Tool {
    name: &'static str,
    path: PathBuf,
}

impl Tool {
    fn find(name: &'static str, needed_for: &str, source: &str) -> Result<Self> {
        let folders = env::var_os("PATH").unwrap_or_default();
        let path = env::split_paths(&folders)
            .map(|folder| folder.join(name))
            .find(|path| path.is_file());
        let missing = || {
            Error::new(format!(
                "{name} is needed {needed_for}, but is not on the PATH; install {source}"
            ))
        };
        Ok(Self {
            name,
            path: path.ok_or_else(missing)?,
        })
    }

    /// Runs it to its end and returns its stdout.
    fn run(&self, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Vec<u8>> {
        self.run_until(&(), arguments)
    }

    /// The same, but kills it if `monitor` cancels.
    fn run_until(
        &self,
        monitor: &dyn base::Monitor,
        arguments: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Vec<u8>> {
        let mut command = Command::new(&self.path);
        // BLAST+ otherwise reports each run to NCBI, and waits for the network where there is none.
        command.env("BLAST_USAGE_REPORT", "false");
        let output = cleanup::output(arguments(&mut command), monitor);
        let output = output
            .map_err(|error| Error::new(format!("cannot run {}: {error}", self.path.display())))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = if output.stderr.trim_ascii().is_empty() {
            output.stdout
        } else {
            output.stderr
        };
        let said = String::from_utf8_lossy(&said);
        let mut last: Vec<&str> = said
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .rev()
            .take(3)
            .collect();
        last.reverse();
        let colon = if last.is_empty() { "" } else { ": " };
        Err(Error::new(format!(
            "{} failed ({}){colon}{}",
            self.name,
            output.status,
            last.join(" / ")
        )))
    }

    fn returned(&self, what: impl std::fmt::Display) -> Error {
        Error::new(format!("{} ended normally but returned {what}", self.name))
    }
}

/// A temporary folder for one run's files.
struct Scratch(Temporary);

impl Scratch {
    fn new() -> Result<Self> {
        Temporary::folder().map(Self).map_err(Error::new)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, content).map_err(|error| Error::new(error).in_file(path.display()))?;
        Ok(path)
    }

    /// Names the sequences by their indices, so that no tool ever parses a user's id.
    fn write_fasta<S: AsRef<[u8]>>(
        &self,
        name: &str,
        sequences: impl IntoIterator<Item = (usize, S)>,
    ) -> Result<PathBuf> {
        let mut text = Vec::new();
        for (index, sequence) in sequences {
            text.extend([format!(">s{index}\n").as_bytes(), sequence.as_ref(), b"\n"].concat());
        }
        self.write(name, text)
    }
}
