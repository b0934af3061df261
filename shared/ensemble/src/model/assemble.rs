//! Writing a model file.

use std::io::Write;

use base::container::Writer;
use base::{Inputs, Monitor};
use bytes::Bytes;

use super::manifest::{
    FORMAT, Manifest, StoredEnsemble, StoredMember, StoredProjection, StoredTarget, Versions,
};
use crate::{Error, Outline, Projection, TrainingChain};

/// What a model holds beside its tables and members.
pub struct Assembly<'a> {
    /// Three states first, each with what [`stage::fit`](crate::stage::fit) gave, if anything.
    pub targets: Vec<(&'a Outline, Option<Bytes>)>,
    pub chains: &'a [TrainingChain],
    pub projection: Option<&'a Projection>,
}

impl Assembly<'_> {
    /// `parts` has the outlines' tables and members, of which one is held at a time.
    pub fn write<W: Write>(
        &self,
        parts: Inputs,
        out: W,
        monitor: &dyn Monitor,
    ) -> Result<W, Error> {
        let (mut writer, mut targets) = (Writer::new(out, &FORMAT)?, Vec::new());
        for &(outline, _) in &self.targets {
            outline.validate().map_err(Error::Task)?;
            let bins = (0..outline.bins.len()).map(|bin| match monitor.cancelled() {
                true => Err(Error::Cancelled),
                false => write_bin(outline, bin, parts, &mut writer),
            });
            let ensembles = bins.collect::<Result<_, _>>()?;
            targets.push(StoredTarget {
                outline: outline.clone(),
                ensembles,
                second_stage: None,
            });
        }
        let chains = writer.add(&serde_json::to_vec(self.chains).expect("it is plain data"))?;
        for (target, (_, stage)) in targets.iter_mut().zip(&self.targets) {
            target.second_stage = stage.as_ref().map(|bytes| writer.add(bytes)).transpose()?;
        }
        let projection = self.projection.map(|projection| {
            let section = writer.add(&projection.to_bytes());
            section.map(|section| StoredProjection {
                vectors: projection.origin.clone(),
                section,
            })
        });
        let StoredTarget {
            outline,
            ensembles,
            second_stage,
        } = targets.remove(0);
        let (projection, versions) = (projection.transpose()?, Versions::of(&outline.recipe));
        Ok(writer.end(&Manifest {
            outline,
            ensembles,
            chains,
            second_stage,
            projection,
            versions,
            targets,
        })?)
    }
}

fn write_bin(
    outline: &Outline,
    bin: usize,
    parts: Inputs,
    writer: &mut Writer<impl Write>,
) -> Result<StoredEnsemble, Error> {
    let table = outline.table(bin, parts)?;
    let mut stored = StoredEnsemble {
        table: writer.add(table.bytes())?,
        members: Vec::new(),
    };
    for subspace in 0..outline.subspaces.len() {
        let task = outline.task(bin, subspace);
        let bytes = parts(task.key())?;
        let member = task.decode(&bytes, &table)?;
        stored.members.push(StoredMember {
            section: writer.add(&bytes)?,
            support_vectors: member.support_vectors(),
            gap: member.gap(),
        });
    }
    Ok(stored)
}
