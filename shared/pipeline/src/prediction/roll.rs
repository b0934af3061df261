//! The chains of a job in their order, in a file that has no name.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use protein::Chain;

/// The task that predicts a chain, and the chain's index in that.
pub type Place = (u32, u32);

pub struct Roll {
    writer: BufWriter<File>,
    reader: BufReader<File>,
    pub unread: usize,
    next: Option<(Chain, Place)>,
    failure: String,
}

impl Roll {
    pub fn new(folder: &Path) -> Result<Self> {
        let failure = format!("cannot keep the list of chains in {}", folder.display());
        let open = || -> io::Result<_> {
            let file = tempfile::NamedTempFile::new_in(folder)?;
            Ok((file.reopen()?, file.into_file()))
        };
        let (reader, writer) = open().context(failure.clone())?;
        Ok(Self {
            writer: BufWriter::new(writer),
            reader: BufReader::new(reader),
            unread: 0,
            next: None,
            failure,
        })
    }

    /// Keeps what an output shows of the chain.
    pub fn add(&mut self, chain: &Chain, place: Place) -> Result<()> {
        let entry = postcard::to_stdvec(&(chain.id(), chain.description(), chain.seq(), place))?;
        self.unread += 1;
        (self
            .writer
            .write_all(&[&entry.len().to_le_bytes(), &entry[..]].concat()))
        .with_context(|| self.failure.clone())
    }

    /// The next chain, if a task before this one predicts it.
    pub fn next_before(&mut self, task: u32) -> Result<Option<(Chain, Place)>> {
        if self.next.is_none() && self.unread > 0 {
            self.next = Some(self.read().with_context(|| self.failure.clone())?);
            self.unread -= 1;
        }
        Ok(self.next.take_if(|(_, place)| place.0 < task))
    }

    fn read(&mut self) -> Result<(Chain, Place)> {
        self.writer.flush()?;
        let mut length = [0; size_of::<usize>()];
        self.reader.read_exact(&mut length)?;
        let mut entry = vec![0; usize::from_le_bytes(length)];
        self.reader.read_exact(&mut entry)?;
        let (id, description, seq, place): (&str, &str, &str, Place) =
            postcard::from_bytes(&entry)?;
        Ok((Chain::new(id, seq)?.with_description(description), place))
    }
}
