//! Profiles from psiblast: by searching a database, or from an alignment.

use std::fs::File;
use std::path::Path;

use ndarray::Array2;
use protein::alignment::Alignment;
use protein::text::Lines;
use protein::{AMINO_ACIDS, Chain, Error, Result, pssm};

use super::{BLAST_SOURCE, Database, Scratch, Tool};
use crate::cache::{Cache, Entry};

/// The paper's settings.
const SEARCH: &str = "-matrix BLOSUM62 -num_iterations 3 -evalue 0.001 -inclusion_ethresh 0.001";

#[derive(Debug, Clone)]
pub(crate) struct Psiblast {
    tool: Tool,
    version: Vec<u8>,
}

/// The outcome of a search.
pub(crate) struct Profile {
    pub pssm: Array2<i8>,
    pub has_hits: bool,
}

impl Psiblast {
    pub fn find() -> Result<Self> {
        let tool = Tool::find("psiblast", "to make profiles", BLAST_SOURCE)?;
        let mut version = tool.run(|command| command.arg("-version"))?;
        // The second line has the date of the build, which differs between a cluster's machines.
        version.truncate(
            version
                .iter()
                .position(|&byte| byte == b'\n')
                .unwrap_or(version.len()),
        );
        Ok(Self { tool, version })
    }

    /// The alignment's query, with its profile.
    pub fn profile(&self, alignment: Alignment, cache: &Cache) -> Result<Chain> {
        let Alignment { query, rows, .. } = alignment;
        let entry = cache.entry(
            "alignments",
            &[&self.version, query.seq().as_bytes(), &rows.concat()],
        );
        let scores = entry
            .get_or_put(|| self.align(query.seq(), &rows))
            .map_err(|error| error.in_chain(query.id()))?;
        query.with_pssm(table(&scores)?)
    }

    fn align(&self, query: &str, rows: &[Vec<u8>]) -> Result<Vec<u8>> {
        // psiblast takes a sequence of A, C, G, T and N for DNA, and cannot score one of X alone. A
        // tail of other residues, cut off again below, lets it.
        let telling = query
            .bytes()
            .filter(|letter| !b"ACGTUNX".contains(letter))
            .count();
        let tail = if 5 * telling < query.len() {
            AMINO_ACIDS.repeat(1 + query.len() / 20)
        } else {
            Vec::new()
        };
        // It also needs two rows, and drops a copy of the query by itself.
        let copy = rows.is_empty().then_some(query.as_bytes());
        let rows = [query.as_bytes()]
            .into_iter()
            .chain(copy)
            .chain(rows.iter().map(Vec::as_slice));
        let scratch = Scratch::new()?;
        let input =
            scratch.write_fasta("in.afa", rows.map(|row| [row, &tail].concat()).enumerate())?;
        let subject = scratch.write_fasta("subject.fa", [(0, AMINO_ACIDS)])?;
        let output = scratch.path("out.pssm");
        self.tool.run(|command| {
            command
                .arg("-in_msa")
                .arg(&input)
                .arg("-subject")
                .arg(&subject)
                .arg("-out_ascii_pssm")
                .arg(&output)
        })?;
        let mut scores = self.read_scores(&output, query.len() + tail.len())?;
        scores.truncate(query.len() * AMINO_ACIDS.len());
        Ok(scores)
    }

    fn read_scores(&self, path: &Path, length: usize) -> Result<Vec<u8>> {
        let file = File::open(path).map_err(|_| self.tool.returned("no PSSM"))?;
        let chain =
            Lines::new("its output", file).and_then(|mut lines| pssm::read(&mut lines, "query"));
        let chain =
            chain.map_err(|error| self.tool.returned(format!("no usable PSSM ({error})")))?;
        if chain.len() != length {
            return Err(self.tool.returned(format!(
                "a PSSM of {} rows for {length} residues",
                chain.len()
            )));
        }
        Ok(chain
            .require_pssm()?
            .iter()
            .map(|score| score.cast_unsigned())
            .collect())
    }
}

impl Database {
    pub(crate) fn cached(&self, seq: &str, cache: &Cache) -> Option<Profile> {
        decode(&self.entry(seq, cache).get()?).ok()
    }

    pub(crate) fn search(&self, seq: &str, threads: usize, cache: &Cache) -> Result<Profile> {
        let found = if seq.bytes().all(|letter| letter == b'X') {
            None
        } else {
            self.scores_from_hits(seq, threads)?
        };
        let has_hits = found.is_some();
        let mut value = found.map_or_else(|| self.psiblast.align(seq, &[]), Ok)?;
        value.push(u8::from(has_hits));
        self.entry(seq, cache).put(&value)?;
        decode(&value)
    }

    /// One query a call, because several would overwrite each other's PSSM.
    fn scores_from_hits(&self, seq: &str, threads: usize) -> Result<Option<Vec<u8>>> {
        let scratch = Scratch::new()?;
        let (query, output) = (
            scratch.write_fasta("query.fa", [(0, seq)])?,
            scratch.path("out.pssm"),
        );
        let report = self.psiblast.tool.run(|command| {
            command
                .arg("-query")
                .arg(&query)
                .arg("-db")
                .arg(&self.argument)
                .arg("-out_ascii_pssm")
                .arg(&output);
            command.args(SEARCH.split(' ')).args([
                "-outfmt",
                "7 evalue",
                "-num_threads",
                &threads.to_string(),
            ])
        })?;
        // With no hit it writes no PSSM and still succeeds; only its report tells that from a failure.
        if !output.exists() && String::from_utf8_lossy(&report).contains("# 0 hits found") {
            return Ok(None);
        }
        self.psiblast.read_scores(&output, seq.len()).map(Some)
    }

    fn entry(&self, seq: &str, cache: &Cache) -> Entry {
        cache.entry(
            "searches",
            &[
                &self.psiblast.version,
                SEARCH.as_bytes(),
                self.fingerprint.as_bytes(),
                seq.as_bytes(),
            ],
        )
    }
}

fn decode(value: &[u8]) -> Result<Profile> {
    let (&flag, scores) = value
        .split_last()
        .ok_or_else(|| Error::new("the cached profile is empty"))?;
    Ok(Profile {
        pssm: table(scores)?,
        has_hits: flag == 1,
    })
}

fn table(scores: &[u8]) -> Result<Array2<i8>> {
    let shape = (scores.len() / AMINO_ACIDS.len(), AMINO_ACIDS.len());
    Array2::from_shape_vec(
        shape,
        scores.iter().map(|score| score.cast_signed()).collect(),
    )
    .map_err(Error::new)
}
