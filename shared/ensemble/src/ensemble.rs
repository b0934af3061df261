//! A bin's members vote on residues.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::votes::{Tally, pairs};
use crate::{Error, Member, Outline, Table};

/// A bin's table and the members trained on it.
pub(crate) struct Ensemble {
    pub table: Table,
    pub members: Vec<Member>,
}

/// Some residues of a chain.
pub(crate) struct Span<'a> {
    /// The whole chain's length x channels.
    pub values: &'a [u8],
    pub residues: Range<usize>,
}

/// The decision value of a class against one that the bin's chains lack: beyond any real one's doubt.
const ABSENT: f64 = 3.0;

impl Ensemble {
    pub fn fetch(outline: &Outline, bin: usize, parts: base::Inputs) -> Result<Self, Error> {
        let member = |subspace| Ok(parts(outline.task(bin, subspace).key())?);
        Self::decode(outline, bin, outline.table(bin, parts)?, member)
    }

    /// `member` gives the bytes of a subspace's.
    pub fn decode(
        outline: &Outline,
        bin: usize,
        table: Table,
        member: impl Fn(usize) -> Result<bytes::Bytes, Error> + Sync,
    ) -> Result<Self, Error> {
        if table.shape() != (outline.recipe.channels.count(), outline.recipe.window) {
            return Err(Error::Table("its shape differs from the recipe's".into()));
        }
        if table
            .classes()
            .last()
            .is_none_or(|&last| usize::from(last) >= outline.target.classes())
        {
            return Err(Error::Table("its labels are not its target's".into()));
        }
        let members = (0..outline.subspaces.len()).into_par_iter();
        let members = members.map(|s| outline.task(bin, s).decode(&member(s)?, &table));
        let members = members.collect::<Result<_, _>>()?;
        Ok(Self { table, members })
    }

    /// The votes on each residue of the spans, in order. None depends on what else is in the call.
    pub fn vote(
        &self,
        outline: &Outline,
        spans: &[Span],
        monitor: &dyn base::Monitor,
    ) -> Result<Vec<Tally>, Error> {
        let (values, starts) = self.windows(spans);
        let done = Mutex::new(0.0);
        let decisions = (self.members.par_iter().zip(&outline.subspaces))
            .map(|(member, features)| {
                if monitor.cancelled() {
                    return Err(Error::Cancelled);
                }
                let queries = svm::Rows::new(&values, &starts, features)?;
                let decisions = member.decide(&self.table.rows(features)?, &queries)?;
                let mut done = done.lock().expect("no holder panics");
                *done += 1.0;
                monitor.progress(*done / self.members.len() as f64);
                Ok(decisions)
            })
            .collect::<Result<Vec<_>, Error>>()?;

        let (classes, known) = (outline.target.classes(), self.table.classes());
        let is_known = |class: usize| known.contains(&(class as u8));
        let on = |residue| {
            let mut counts = vec![0; classes];
            let mut sums = vec![0.0; decisions[0].ncols()];
            for member in &decisions {
                let own = member.row(residue).to_slice().expect("a row is whole");
                counts[usize::from(known[svm::vote(own, known.len())])] += 1;
                sums.iter_mut()
                    .zip(own)
                    .for_each(|(sum, value)| *sum += value);
            }
            let mut means = sums.into_iter().map(|sum| sum / decisions.len() as f64);
            let decision = |(first, second)| match (is_known(first), is_known(second)) {
                (true, true) => means.next().expect("they come in this order"),
                (first, second) => ABSENT * (f64::from(first) - f64::from(second)),
            };
            Tally {
                counts,
                decisions: pairs(classes).map(decision).collect(),
            }
        };
        Ok((0..starts.len()).map(on).collect())
    }

    /// Lays the spans end to end, each with the neighbours that its windows reach, or zeros where
    /// the chain has none. Returns the values and where each residue's window starts.
    fn windows(&self, spans: &[Span]) -> (Vec<u8>, Vec<usize>) {
        let (channels, window) = self.table.shape();
        let reach = window / 2 * channels;
        let (mut values, mut starts) = (Vec::new(), Vec::new());
        for span in spans {
            let (from, to) = (span.residues.start * channels, span.residues.end * channels);
            let origin = values.len();
            starts.extend((origin..origin + to - from).step_by(channels));
            values.resize(origin + reach.saturating_sub(from), 0);
            let known = from.saturating_sub(reach)..span.values.len().min(to + reach);
            values.extend_from_slice(&span.values[known]);
            values.resize(origin + to - from + 2 * reach, 0);
        }
        (values, starts)
    }
}
