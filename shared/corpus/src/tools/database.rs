//! A BLAST protein database.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use protein::{Error, Result};

use super::{BLAST_SOURCE, Psiblast, Tool};
use crate::cache::digest;

/// How much of each end of each volume goes into the fingerprint.
const SAMPLE_BYTES: u64 = 1 << 20;

/// One that BLAST can open, together with the psiblast that will search it.
#[derive(Debug, Clone)]
pub struct Database {
    pub(crate) psiblast: Psiblast,
    pub(super) argument: OsString,
    /// Of the content, so that a database may be moved or made again and keep its cached profiles.
    pub(super) fingerprint: blake3::Hash,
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
