//! Homology from MMseqs2.

use std::fs::File;

use protein::Result;
use protein::text::{Lines, number, words};

use super::{Scratch, Tool};

/// Its most sensitive search.
const SEARCH: &str = "--dbtype 1 -s 7.5 -e 0.001 --max-seqs 1000 --max-seq-len 100000 -v 1";

/// A shorter sequence cannot reach the E-value, and MMseqs2 fails on a set of only such.
const MIN_RESIDUES: usize = 12;

#[derive(Debug, Clone)]
pub struct Mmseqs(Tool);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Hit {
    pub query: usize,
    pub target: usize,
    /// In percent of `columns`.
    pub identity: f64,
    pub columns: usize,
}

impl Mmseqs {
    pub fn find() -> Result<Self> {
        let source = "MMseqs2 (apt install mmseqs2, or conda install -c bioconda mmseqs2)";
        Tool::find("mmseqs", "to find homologues", source).map(Self)
    }

    /// Each query's hits, best first.
    pub(crate) fn search(&self, queries: &[&str], targets: &[&str]) -> Result<Vec<Hit>> {
        if searchable(queries).next().is_none() || searchable(targets).next().is_none() {
            return Ok(Vec::new());
        }
        let scratch = Scratch::new()?;
        let inputs = [
            scratch.write_fasta("queries.fa", searchable(queries))?,
            scratch.write_fasta("targets.fa", searchable(targets))?,
        ];
        let output = scratch.path("hits.tsv");
        self.0.run(|command| {
            command
                .arg("easy-search")
                .args(&inputs)
                .arg(&output)
                .arg(scratch.path("work"))
                .args(SEARCH.split(' '));
            command.args(["--format-output", "query,target,pident,alnlen"]);
            command.args(["--threads", &rayon::current_num_threads().to_string()])
        })?;
        let mut lines = Lines::new(
            "its output",
            File::open(&output).map_err(|_| self.0.returned("no table of hits"))?,
        )?;
        let mut hits = Vec::new();
        while lines.advance_to_text()? {
            let hit = parse(lines.line())
                .filter(|hit| hit.query < queries.len() && hit.target < targets.len());
            hits.push(hit.ok_or_else(|| self.0.returned("a table of hits that cannot be read"))?);
        }
        Ok(hits)
    }
}

fn searchable<'a>(sequences: &'a [&'a str]) -> impl Iterator<Item = (usize, &'a str)> {
    let known = |sequence: &str| sequence.bytes().filter(|&letter| letter != b'X').count();
    sequences
        .iter()
        .copied()
        .enumerate()
        .filter(move |(_, sequence)| known(sequence) >= MIN_RESIDUES)
}

fn parse(line: &[u8]) -> Option<Hit> {
    let mut fields = words(line);
    Some(Hit {
        query: number(fields.next()?.strip_prefix(b"s")?)?,
        target: number(fields.next()?.strip_prefix(b"s")?)?,
        identity: number(fields.next()?)?,
        columns: number(fields.next()?)?,
    })
}
