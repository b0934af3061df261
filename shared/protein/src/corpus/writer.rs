//! Writes a corpus, formatting and compressing on all cores.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::record;
use crate::Chain;
use base::atomic::AtomicFile;
use base::output::Output;

/// Each block is a gzip member of its own. Its size ignores the thread count, so the bytes do too.
const BLOCK_RESIDUES: usize = 8192;
const PENDING_BLOCKS: usize = 32;

/// Writes a whole corpus.
pub fn write(output: &Output, chains: impl IntoIterator<Item = Chain>) -> io::Result<()> {
    let mut writer = Writer::create(output)?;
    chains
        .into_iter()
        .try_for_each(|chain| writer.push(chain))?;
    writer.finish()
}

/// Writes one chain's line.
pub fn write_record(out: &mut dyn Write, chain: &Chain) -> io::Result<()> {
    let mut line = Vec::new();
    record::append(&mut line, chain)?;
    out.write_all(&line)
}

/// A corpus that appears at its path, whole, on [`finish`](Self::finish).
pub struct Writer {
    file: AtomicFile,
    gzip: bool,
    blocks: Vec<Vec<Chain>>,
    room_in_block: usize,
}

impl Writer {
    pub fn create(output: &Output) -> io::Result<Self> {
        Ok(Self {
            file: output.create_raw()?,
            gzip: output.is_gzipped(),
            blocks: Vec::new(),
            room_in_block: 0,
        })
    }

    pub fn push(&mut self, chain: Chain) -> io::Result<()> {
        if self.room_in_block == 0 {
            if self.blocks.len() == PENDING_BLOCKS {
                self.write_blocks()?;
            }
            self.blocks.push(Vec::new());
            self.room_in_block = BLOCK_RESIDUES;
        }
        self.room_in_block = self.room_in_block.saturating_sub(chain.len());
        self.blocks.last_mut().expect("a block is open").push(chain);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.blocks.is_empty() {
            // Even no chains make a valid gzip file.
            self.blocks.push(Vec::new());
        }
        self.write_blocks()?;
        self.file.commit()
    }

    fn write_blocks(&mut self) -> io::Result<()> {
        let blocks = self
            .blocks
            .par_drain(..)
            .map(|block| encode(&block, self.gzip));
        for bytes in blocks.collect::<io::Result<Vec<_>>>()? {
            self.file.write_all(&bytes)?;
        }
        Ok(())
    }
}

fn encode(chains: &[Chain], gzip: bool) -> io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(64 * chains.iter().map(Chain::len).sum::<usize>());
    chains
        .iter()
        .try_for_each(|chain| record::append(&mut text, chain))?;
    if !gzip {
        return Ok(text);
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&text)?;
    encoder.finish()
}
