//! Running psiblast, and its profile of an alignment.

use std::fs::File;
use std::path::Path;

use base::Monitor;
use ndarray::Array2;
use protein::alignment::Alignment;
use protein::text::Lines;
use protein::{AMINO_ACIDS, Chain, Error, Result, pssm};

use super::{BLAST_SOURCE, Scratch, Tool};
use crate::Cache;

#[derive(Debug, Clone)]
pub(crate) struct Psiblast {
    pub(super) tool: Tool,
    pub(super) version: Vec<u8>,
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
    pub fn profile(
        &self,
        alignment: Alignment,
        cache: &Cache,
        monitor: &dyn Monitor,
    ) -> Result<Chain> {
        let Alignment { query, rows, .. } = alignment;
        let entry = cache.entry(
            "alignments",
            &[&self.version, query.seq().as_bytes(), &rows.concat()],
        );
        let scores = entry
            .get_or_put(|| self.align(query.seq(), &rows, monitor))
            .map_err(|error| error.in_chain(query.id()))?;
        query.with_pssm(table(&scores)?)
    }

    pub(super) fn align(
        &self,
        query: &str,
        rows: &[Vec<u8>],
        monitor: &dyn Monitor,
    ) -> Result<Vec<u8>> {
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
        self.tool.run_until(monitor, |command| {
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

    pub(super) fn read_scores(&self, path: &Path, length: usize) -> Result<Vec<u8>> {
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

pub(super) fn table(scores: &[u8]) -> Result<Array2<i8>> {
    let shape = (scores.len() / AMINO_ACIDS.len(), AMINO_ACIDS.len());
    Array2::from_shape_vec(
        shape,
        scores.iter().map(|score| score.cast_signed()).collect(),
    )
    .map_err(Error::new)
}
