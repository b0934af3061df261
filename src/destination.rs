//! Writing a batch of predictions to a file, or to a folder with a file for each chain.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use anyhow::Result;
use base::atomic::AtomicFile;
use base::output::{Folder, Output};
use pipeline::prediction::{Job, Sink};
use pipeline::{Executor, RunDir};
use protein::{Chain, Prediction};
use render::{Format, Picture, Writer};

/// Where predictions are written. A file appears whole, on [`finish`](Self::finish).
pub struct Destination(Target, Around);

/// Calls a write.
type Around = fn(&mut dyn FnMut() -> io::Result<()>) -> io::Result<()>;

enum Target {
    File(Writer<AtomicFile>),
    Folder {
        folder: Folder,
        /// Of the chains that are expected.
        files: VecDeque<Output>,
        format: Format,
        picture: Picture,
    },
}

impl Destination {
    /// One file, or stdout.
    pub fn file(output: &Output, format: Format, picture: Picture) -> io::Result<Self> {
        Ok(Self(
            Target::File(Writer::with_picture(output.create()?, format, picture)),
            |write| write(),
        ))
    }

    /// A file for each chain.
    pub fn folder(folder: Folder, format: Format, picture: Picture) -> Self {
        let files = VecDeque::new();
        Self(
            Target::Folder {
                folder,
                files,
                format,
                picture,
            },
            |write| write(),
        )
    }

    /// Has each write to a file made through this, as to take a progress bar off the screen meanwhile.
    pub fn around_writes(&mut self, around: Around) {
        self.1 = around;
    }

    /// Runs a job's tasks, and finishes. If that fails, the same call goes on from the finished tasks.
    /// Call [`tidy`] afterwards, once the executor has let go of its run directory.
    pub fn fill(
        mut self,
        job: Job<impl Iterator<Item = protein::Result<Chain>>>,
        executor: &mut dyn Executor,
    ) -> Result<()> {
        executor.run_dir().replace_output(match &self.0 {
            Target::File(writer) => writer.get_ref().temporary(),
            Target::Folder { .. } => None,
        })?;
        job.run(executor, &mut self)?;
        self.finish()
    }

    /// Closes the document, and gives a file its name.
    pub fn finish(self) -> Result<()> {
        match self.0 {
            Target::File(writer) => Ok(writer.finish()?.commit()?),
            Target::Folder { .. } => Ok(()),
        }
    }
}

impl Sink for Destination {
    fn expect(&mut self, chain: &Chain) -> Result<()> {
        match &mut self.0 {
            Target::File(writer) => writer.expect(chain)?,
            Target::Folder {
                folder,
                files,
                format,
                picture,
            } => {
                Writer::with_picture(io::sink(), *format, *picture).expect(chain)?;
                files.push_back(folder.allow(chain.id())?);
            }
        }
        Ok(())
    }

    fn write(&mut self, chain: &Chain, prediction: &Prediction) -> Result<()> {
        match &mut self.0 {
            Target::File(writer) => (self.1)(&mut || writer.write(chain, prediction))?,
            Target::Folder {
                files,
                format,
                picture,
                ..
            } => {
                let file = files.pop_front().expect("each chain is expected first");
                let mut writer = Writer::with_picture(file.create()?, *format, *picture);
                writer.write(chain, prediction)?;
                writer.finish()?.commit_unsynced()?;
            }
        }
        Ok(())
    }
}

/// Removes a prediction's run directory, unless it holds finished work that is still wanted.
pub fn tidy(run_dir: &Path, is_finished: bool) {
    let dir = RunDir::at(run_dir);
    if !is_finished && dir.has_predictions() {
        return;
    }
    if let Err(error) = dir.clear_predictions() {
        tracing::debug!("{} stays: {error:#}", run_dir.display());
    }
}
