//! What `plan` leaves in the run directory for the other two steps.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use base::Digest;
use base::atomic::AtomicFile;
use base::container::{Container, Format, Section, Writer};
use ensemble::{Bin, Outline, Table, Tables, TrainingChain};
use serde::{Deserialize, Serialize};

use crate::training_set::{Sequences, TrainingSet};

const FORMAT: Format = Format {
    magic: *b"PSRSMPLN",
    version: 1,
    name: "plan",
};

pub struct Plan {
    pub set: TrainingSet,
    /// Which of the training's batches the array computes, from 0.
    pub batch: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Manifest {
    Members {
        #[serde(rename = "blueprint")]
        model: Untrained,
        tables: BTreeMap<Digest, Section>,
        #[serde(default)]
        batch: usize,
    },
    Embedding {
        #[serde(flatten)]
        sequences: Sequences,
        #[serde(default)]
        batch: usize,
    },
}

#[derive(Serialize, Deserialize)]
struct Untrained {
    outline: Outline,
    chains: Vec<TrainingChain>,
    /// The targets after three states.
    #[serde(default)]
    others: Vec<Outline>,
}

impl Plan {
    pub fn save(self, path: &Path) -> Result<()> {
        // It holds the training data, and the directory may be one that others can read.
        let mut writer = Writer::new(AtomicFile::create_private(path)?, &FORMAT)?;
        let batch = self.batch;
        let manifest = match self.set {
            TrainingSet::Sequences(sequences) => Manifest::Embedding { sequences, batch },
            TrainingSet::Profiles(Tables {
                mut outlines,
                tables,
                chains,
            }) => {
                let add = |table: &Table| Ok((table.digest(), writer.add(table.bytes())?));
                let tables = tables.iter().map(add).collect::<Result<_>>()?;
                Manifest::Members {
                    model: Untrained {
                        outline: outlines.remove(0),
                        chains,
                        others: outlines,
                    },
                    tables,
                    batch,
                }
            }
        };
        Ok(writer.end(&manifest)?.commit()?)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file =
            Container::map(path, &FORMAT).context("no usable plan; `psrsm plan` writes one")?;
        let (set, batch) = match file.manifest()? {
            Manifest::Embedding { sequences, batch } => (TrainingSet::Sequences(sequences), batch),
            Manifest::Members {
                model:
                    Untrained {
                        outline,
                        chains,
                        others,
                    },
                tables,
                batch,
            } => {
                let table = |bin: &Bin| {
                    let section = tables.get(&bin.table).context("the plan lacks a table")?;
                    Ok(Table::from_bytes(file.section(*section)?)?)
                };
                let outlines = [vec![outline], others].concat();
                let tables = outlines
                    .iter()
                    .flat_map(|outline| &outline.bins)
                    .map(table)
                    .collect::<Result<_>>()?;
                (
                    TrainingSet::Profiles(Tables {
                        outlines,
                        tables,
                        chains,
                    }),
                    batch,
                )
            }
        };
        Ok(Self { set, batch })
    }
}
