//! A model that predicts the same, and holds no sequence and no chain's labels.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use super::assemble::Assembly;
use super::opened::Model;
use crate::ensemble::Ensemble;
use crate::table::Entry;
use crate::{Error, Member, Table};

impl Model {
    /// Writes the model with only what a prediction reads, and returns `out`.
    pub fn write_shared<W: Write>(&self, out: W) -> Result<W, Error> {
        let (mut parts, mut targets) = (BTreeMap::new(), Vec::new());
        for target in &self.targets {
            let mut outline = target.stored.outline.clone();
            for bin in 0..outline.bins.len() {
                let (table, members) = support_vectors(target.ensemble(&self.file, bin)?)?;
                outline.bins[bin].table = table.digest();
                outline.bins[bin].samples = table.labels().len();
                parts.insert(table.digest(), table.bytes().clone());
                for (subspace, member) in members.iter().enumerate() {
                    parts.insert(outline.task(bin, subspace).key(), member.to_bytes().into());
                }
            }
            let stage = target.stored.second_stage.map(|at| self.file.section(at));
            targets.push((outline, stage.transpose()?));
        }
        let assembly = Assembly {
            targets: targets
                .iter()
                .map(|(outline, stage)| (outline, stage.clone()))
                .collect(),
            chains: &[],
            projection: self.encoder.projection(),
        };
        assembly.write(&|key| Ok(parts[&key].clone()), out, &())
    }
}

/// Keeps the support vectors alone, class by class, so that their order tells no chain's labels.
/// A decision value is summed class by class too, so it keeps its every bit.
fn support_vectors(Ensemble { table, members }: &Ensemble) -> Result<(Table, Vec<Member>), Error> {
    let pairs = members.iter().flat_map(Member::pairs);
    let rows = pairs.flat_map(|pair| pair.coefficients().map(|(row, _)| row));
    let kept = BTreeSet::from_iter(rows.map(|row| (table.labels()[row], row)));
    let mut places = vec![0; table.labels().len()];
    (kept.iter().enumerate()).for_each(|(place, &(_, row))| places[row] = place);
    let (channels, window) = table.shape();
    let entry = Entry::of_windows(window, kept.iter().map(|&(_, row)| table.sample(row)));
    let renumber = |member: &Member| member.renumbered(kept.len(), |row| places[row]);
    Ok((
        Table::new(channels, window, vec![entry])?,
        members.iter().map(renumber).collect(),
    ))
}
