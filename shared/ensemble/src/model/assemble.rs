//! Writing a model file.

use std::{io, path::Path};

use super::manifest::{FORMAT, Manifest, StoredEnsemble, StoredMember};
use crate::{Blueprint, Digest, Error, Member, MemberTask, Table, container::Writer};

/// Writes the model, replacing `path` only once it is whole, and returns its checksum.
///
/// `table` and `member` fetch the parts, of which one bin's are held at a time. If the recipe has a
/// second stage it is fitted here, on the current rayon pool, and `monitor` follows that.
pub fn assemble<E: From<Error>>(
    blueprint: &Blueprint,
    path: &Path,
    mut table: impl FnMut(Digest) -> Result<Table, E>,
    mut member: impl FnMut(&MemberTask) -> Result<Member, E>,
    monitor: &dyn svm::Monitor,
) -> Result<Digest, E> {
    let outline = &blueprint.outline;
    outline.validate().map_err(Error::Task)?;
    let mut writer = Writer::create(path, &FORMAT).map_err(Error::Write)?;

    let mut ensembles = Vec::new();
    for (index, bin) in outline.bins.iter().enumerate() {
        if monitor.cancelled() {
            return Err(Error::Cancelled.into());
        }
        let table = table(bin.table)?;
        table.expect(bin.table)?;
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
        }
        ensembles.push(stored);
    }

    let finish = || -> io::Result<Digest> {
        let manifest = Manifest {
            outline: outline.clone(),
            ensembles,
            chains: writer.add(&serde_json::to_vec(&blueprint.chains)?)?,
        };
        writer.finish(&manifest)
    };
    Ok(finish().map_err(Error::Write)?)
}
