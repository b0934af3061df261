//! A BLAST protein database, and the profiles that searching it gives.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use ndarray::Array2;
use protein::{Error, Result};

use super::psiblast::{Psiblast, table};
use super::{BLAST_SOURCE, Scratch, Tool};
use crate::cache::{Cache, Entry, digest};

/// The paper's settings.
const SEARCH: &str = "-matrix BLOSUM62 -num_iterations 3 -evalue 0.001 -inclusion_ethresh 0.001";

/// How much of each end of each volume goes into the fingerprint.
const SAMPLE_BYTES: u64 = 1 << 20;

/// One that BLAST can open, together with the psiblast that will search it.
#[derive(Debug, Clone)]
pub struct Database {
    pub(crate) psiblast: Psiblast,
    argument: OsString,
    /// Of the content, so that a database may be moved or made again and keep its cached profiles.
    fingerprint: blake3::Hash,
}

/// The outcome of a search.
pub(crate) struct Profile {
    pub pssm: Array2<i8>,
    pub has_hits: bool,
}

impl Database {
    /// `name` is what BLAST's `-db` takes: a path without an extension, or a name under `BLASTDB`.
    pub fn open(name: &Path) -> Result<Self> {
        let psiblast = Psiblast::find()?;
        let blastdbcmd = Tool::find("blastdbcmd", "to open a BLAST database", BLAST_SOURCE)?;
        // BLAST splits an unquoted name at its blanks.
        let argument: OsString = ["\"".as_ref(), name.as_os_str(), "\"".as_ref()]
            .into_iter()
            .collect();
        let info = blastdbcmd.run(|command| {
            command
                .args(["-dbtype", "prot", "-info", "-db"])
                .arg(&argument)
        });
        let info = info.map_err(|error| {
            let advice = "not a BLAST protein database; make one with `makeblastdb -dbtype prot -in uniref90.fasta -out NAME` and give NAME";
            Error::new(format!("{advice}. {error}")).in_file(name.display())
        })?;
        let info = String::from_utf8_lossy(&info);
        let counts = info.lines().find(|line| line.contains("total residues"));
        let (counts, (_, volumes)) = counts
            .zip(info.split_once("\nVolumes:"))
            .ok_or_else(|| blastdbcmd.returned("no description"))?;
        let mut samples = counts.trim().as_bytes().to_vec();
        for volume in volumes
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            let path = format!("{volume}.psq");
            samples.extend(
                sample(&path)
                    .map_err(|error| Error::new(error).in_file(&path))?
                    .as_bytes(),
            );
        }
        Ok(Self {
            psiblast,
            argument,
            fingerprint: digest(&[&samples]),
        })
    }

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
        let mut value = found.map_or_else(|| self.psiblast.align(seq, &[], &()), Ok)?;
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

fn sample(path: &str) -> io::Result<blake3::Hash> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = length.to_le_bytes().to_vec();
    for start in [0, length.saturating_sub(SAMPLE_BYTES)] {
        file.seek(SeekFrom::Start(start))?;
        (&file).take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(blake3::hash(&bytes))
}
