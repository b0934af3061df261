//! One member's task: training it, and checking a result.

use serde::{Deserialize, Serialize};

use crate::votes::pairs;
use crate::{Digest, Error, SvmSettings, Table};

/// A trained member. It refers to the rows of its bin's table.
pub type Member = svm::Classifier;

/// All that decides a member's bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberTask {
    pub table: Digest,
    /// Rising positions in the window, which is position-major.
    pub features: Vec<usize>,
    pub svm: SvmSettings,
}

impl MemberTask {
    /// Equal keys mean equal members, whichever run, corpus or bin they were made for.
    pub fn key(&self) -> Digest {
        let SvmSettings {
            c,
            gamma,
            tolerance,
        } = self.svm;
        let settings = [c, gamma, tolerance].map(f64::to_bits).into_iter();
        let settings = settings.chain([svm::VERSION.into()]);
        let numbers = settings.chain(self.features.iter().map(|&feature| feature as u64));
        let numbers: Vec<u8> = numbers.flat_map(u64::to_le_bytes).collect();
        Digest::of_parts([self.table.0.as_slice(), &numbers])
    }

    /// Runs on the current rayon pool.
    pub fn train(&self, table: &Table, monitor: &dyn base::Monitor) -> Result<Member, Error> {
        let (rows, params) = (self.rows(table)?, self.svm.into());
        Ok(svm::train(
            &rows,
            table.labels(),
            table.classes().len(),
            &params,
            monitor,
        )?)
    }

    /// Decodes `Member::to_bytes` and checks, cheaply, that it solves this task.
    pub fn check(&self, table: &Table, bytes: &[u8]) -> Result<Member, Error> {
        let rows = self.rows(table)?;
        let member = self.decode(bytes, table)?;
        member.spot_check(&rows, table.labels())?;
        Ok(member)
    }

    /// Checks only its sizes and settings.
    pub(crate) fn decode(&self, bytes: &[u8], table: &Table) -> Result<Member, Error> {
        let member = Member::from_bytes(bytes)?;
        let (samples, classes) = (table.labels().len(), table.classes().len());
        let same_shape =
            member.samples() == samples && member.pairs().len() == pairs(classes).count();
        if !same_shape || member.params() != self.svm.into() {
            return Err(Error::Task("the member belongs to another task".into()));
        }
        if member.gap() > self.svm.tolerance {
            let cause = format!("the member did not converge: its gap is {}", member.gap());
            return Err(Error::Task(cause));
        }
        Ok(member)
    }

    fn rows<'a>(&'a self, table: &'a Table) -> Result<svm::Rows<'a>, Error> {
        table.expect(self.table)?;
        if self.features.iter().any(|&f| f >= table.width()) {
            return Err(Error::Task("a feature lies outside the window".into()));
        }
        table.rows(&self.features)
    }
}
