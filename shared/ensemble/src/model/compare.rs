//! Telling how two models of one recipe, seed and corpus differ.

use bytes::Bytes;

use super::opened::Model;
use crate::{Error, MemberTask, Table};

/// A member of three states, as it is stored.
pub struct TrainedMember {
    pub name: String,
    pub task: MemberTask,
    pub table: Table,
    pub bytes: Bytes,
}

impl Model {
    /// The first part that differs, in the order in which training makes them.
    pub fn first_difference(&self, other: &Self) -> Result<Option<String>, Error> {
        if self.checksum() == other.checksum() {
            return Ok(None);
        }
        if self.encoder.projection() != other.encoder.projection() {
            return Ok(Some("the projection".into()));
        }
        let mut pairs = self.parts()?.into_iter().zip(other.parts()?);
        let found = pairs.find(|(own, theirs)| own != theirs);
        Ok(Some(found.map_or("the manifest".into(), |(own, _)| own.0)))
    }

    /// By its number in [`members`](Self::members).
    pub fn trained_member(&self, number: usize) -> Result<Option<TrainedMember>, Error> {
        let (outline, count) = (self.outline(), self.outline().subspaces.len());
        let (bin, subspace) = (number / count, number % count);
        let Some(stored) = self.targets[0].stored.ensembles.get(bin) else {
            return Ok(None);
        };
        Ok(Some(TrainedMember {
            name: outline.member_name(bin, subspace),
            task: outline.task(bin, subspace),
            table: Table::from_bytes(self.file.section(stored.table)?)?,
            bytes: self.file.section(stored.members[subspace].section)?,
        }))
    }

    fn parts(&self) -> Result<Vec<(String, Bytes)>, Error> {
        let mut parts = Vec::new();
        for target in self.targets.iter().map(|target| &target.stored) {
            let (outline, name) = (&target.outline, target.outline.target.name());
            for (bin, stored) in target.ensembles.iter().enumerate() {
                let members = stored.members.iter().enumerate();
                parts.extend(
                    members.map(|(own, member)| (outline.member_name(bin, own), member.section)),
                );
                parts.push((
                    format!("the table of bin {} for {name}", outline.bins[bin].name),
                    stored.table,
                ));
            }
            parts.extend(
                target
                    .second_stage
                    .map(|own| (format!("the second stage for {name}"), own)),
            );
        }
        let read = |(name, section)| Ok((name, self.file.section(section)?));
        parts.into_iter().map(read).collect()
    }
}
