//! Writing a model file.

use std::{io, path::Path};

use super::manifest::{FORMAT, Manifest, StoredEnsemble, StoredMember, StoredProjection};
use crate::{
    Blueprint, Digest, Error, Member, MemberTask, Table, container::Writer, stage::Fitting,
    vote::Ensemble,
};

/// Writes the model, replacing `path` only once it is whole, and returns its checksum.
///
/// `table` and `member` fetch the parts, of which one bin's are held at a time. If the recipe has a
/// second stage it is fitted here, on the current rayon pool, and `monitor` follows that.
pub fn assemble<E: From<Error>>(
    blueprint: &Blueprint,
    path: &Path,
    mut table: impl FnMut(Digest) -> Result<Table, E>,
    mut member: impl FnMut(&MemberTask) -> Result<Member, E>,
    monitor: &dyn base::Monitor,
) -> Result<Digest, E> {
    let outline = &blueprint.outline;
    outline.validate().map_err(Error::Task)?;
    let mut table = |bin: usize| -> Result<Table, E> {
        let table = table(outline.bins[bin].table)?;
        table.expect(outline.bins[bin].table)?;
        Ok(table)
    };
    let mut fitting = Fitting::start(outline, |bin| table(bin).map(|table| table.entries()))?;
    let mut writer = Writer::create(path, &FORMAT).map_err(Error::Write)?;

    let mut ensembles = Vec::new();
    for (index, bin) in outline.bins.iter().enumerate() {
        if monitor.cancelled() {
            return Err(Error::Cancelled.into());
        }
        let (table, mut members) = (table(index)?, Vec::new());
        let mut stored = StoredEnsemble {
            table: writer.add(table.bytes()).map_err(Error::Write)?,
            members: Vec::new(),
        };
        for subspace in 0..outline.subspaces.len() {
            let task = outline.task(index, subspace);
            let member = member(&task)?;
            task.check_shape(&member, bin.samples)?;
            stored.members.push(StoredMember {
                section: writer.add(&member.to_bytes()).map_err(Error::Write)?,
                support_vectors: member.support_vectors(),
                gap: member.gap(),
            });
            members.extend(fitting.is_some().then_some(member));
        }
        if let Some(fitting) = &mut fitting {
            fitting.vote(index, &Ensemble { table, members }, monitor)?;
        }
        ensembles.push(stored);
    }

    let stage = fitting.map(|f| f.finish(monitor)).transpose()?;
    let finish = || -> io::Result<Digest> {
        let manifest = Manifest {
            outline: outline.clone(),
            ensembles,
            chains: writer.add(&serde_json::to_vec(&blueprint.chains)?)?,
            second_stage: stage.map(|s| writer.add(&s.to_bytes())).transpose()?,
            projection: match &blueprint.projection {
                None => None,
                Some(projection) => Some(StoredProjection {
                    vectors: projection.vectors.clone(),
                    section: writer.add(&projection.to_bytes())?,
                }),
            },
        };
        writer.finish(&manifest)
    };
    Ok(finish().map_err(Error::Write)?)
}
