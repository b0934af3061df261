//! One target of a model, before its members are trained.

use base::{Digest, Inputs};
use serde::{Deserialize, Serialize};

use crate::{Bin, CorpusSummary, Error, MemberTask, Recipe, Table, Target};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub recipe: Recipe,
    pub seed: u64,
    pub corpus: CorpusSummary,
    pub bins: Vec<Bin>,
    /// Each member's features; every bin uses the same ones.
    pub subspaces: Vec<Vec<usize>>,
    #[serde(default, skip_serializing_if = "Target::is_three")]
    pub target: Target,
}

/// Kept in the model so that a test set can be checked against it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TrainingChain {
    pub id: String,
    pub seq: String,
}

impl Outline {
    /// `(bin, subspace, task)` for every member, bin by bin.
    pub fn tasks(&self) -> impl Iterator<Item = (usize, usize, MemberTask)> {
        (0..self.bins.len()).flat_map(move |bin| {
            (0..self.subspaces.len()).map(move |s| (bin, s, self.task(bin, s)))
        })
    }

    /// The keys of the tables and of the members.
    pub fn parts(&self) -> impl Iterator<Item = Digest> {
        let tables = self.bins.iter().map(|bin| bin.table);
        tables.chain(self.tasks().map(|(_, _, member)| member.key()))
    }

    pub fn task(&self, bin: usize, subspace: usize) -> MemberTask {
        MemberTask {
            table: self.bins[bin].table,
            features: self.subspaces[subspace].clone(),
            svm: self.recipe.svm,
        }
    }

    /// For messages.
    pub fn member_name(&self, bin: usize, subspace: usize) -> String {
        let name = format!("member {subspace} of bin {}", self.bins[bin].name);
        match self.target {
            Target::Three => name,
            other => format!("{name} for {}", other.name()),
        }
    }

    pub(crate) fn table(&self, bin: usize, parts: Inputs) -> Result<Table, Error> {
        let table = Table::from_bytes(parts(self.bins[bin].table)?)?;
        table.expect(self.bins[bin].table)?;
        Ok(table)
    }

    /// The same bins under a recipe that differs only in its members, features and SVM settings.
    pub fn varied(&self, recipe: &Recipe) -> Self {
        Self {
            subspaces: crate::subspace::draw(recipe, self.seed),
            recipe: recipe.clone(),
            ..self.clone()
        }
    }

    /// The index in `bins` of the one that predicts this sequence.
    pub fn bin_of(&self, sequence: &[u8]) -> usize {
        self.bin_holding(self.recipe.part_of(sequence, self.seed))
    }

    pub(crate) fn bin_holding(&self, part: usize) -> usize {
        self.bins.partition_point(|bin| bin.parts.end <= part)
    }

    /// For an outline that came from a file: afterwards no index in it is out of range.
    pub(crate) fn validate(&self) -> Result<(), String> {
        self.recipe.validate().map_err(|fault| fault.to_string())?;
        let covered = self.bins.iter().try_fold(0, |next, bin| {
            (bin.parts.start == next && !bin.parts.is_empty()).then_some(bin.parts.end)
        });
        if covered != Some(self.recipe.bins.len() + 1) {
            return Err("its bins differ from its recipe's".into());
        }
        let width = self.recipe.window * self.recipe.channels.count();
        let fits = |s: &Vec<usize>| s.len() == self.recipe.features && s.iter().all(|&f| f < width);
        if self.subspaces.len() != self.recipe.members || !self.subspaces.iter().all(fits) {
            return Err("its subspaces differ from its recipe's".into());
        }
        Ok(())
    }
}
