//! Writing a model file.

use std::io::Write;

use base::container::Writer;
use base::{Inputs, Monitor};

use super::manifest::{FORMAT, Manifest, StoredEnsemble, StoredMember, StoredProjection, Versions};
use crate::{Error, Outline, Projection, TrainingChain};

/// What a model holds beside its tables and members.
pub struct Assembly<'a> {
    pub outline: &'a Outline,
    pub chains: &'a [TrainingChain],
    pub projection: Option<&'a Projection>,
    /// From [`stage::fit`](crate::stage::fit).
    pub second_stage: Option<&'a [u8]>,
}

impl Assembly<'_> {
    /// `parts` has the outline's tables and members, of which one is held at a time.
    pub fn write<W: Write>(
        &self,
        parts: Inputs,
        out: W,
        monitor: &dyn Monitor,
    ) -> Result<W, Error> {
        let outline = self.outline;
        outline.validate().map_err(Error::Task)?;
        let (mut writer, mut ensembles) = (Writer::new(out, &FORMAT)?, Vec::new());
        for (index, bin) in outline.bins.iter().enumerate() {
            if monitor.cancelled() {
                return Err(Error::Cancelled);
            }
            let table = writer.add(outline.table(index, parts)?.bytes())?;
            let members = (0..outline.subspaces.len()).map(|subspace| {
                let task = outline.task(index, subspace);
                let bytes = parts(task.key())?;
                let member = task.decode(&bytes, bin.samples)?;
                Ok(StoredMember {
                    section: writer.add(&bytes)?,
                    support_vectors: member.support_vectors(),
                    gap: member.gap(),
                })
            });
            let members = members.collect::<Result<_, Error>>()?;
            ensembles.push(StoredEnsemble { table, members });
        }
        let chains = serde_json::to_vec(self.chains).expect("it is plain data");
        let manifest = Manifest {
            outline: outline.clone(),
            ensembles,
            chains: writer.add(&chains)?,
            second_stage: self
                .second_stage
                .map(|bytes| writer.add(bytes))
                .transpose()?,
            projection: match self.projection {
                None => None,
                Some(projection) => Some(StoredProjection {
                    vectors: projection.vectors.clone(),
                    section: writer.add(&projection.network.to_bytes())?,
                }),
            },
            versions: Versions::CURRENT,
        };
        Ok(writer.end(&manifest)?)
    }
}
