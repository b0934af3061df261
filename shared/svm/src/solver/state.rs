//! A problem, and how far the solver has come with it.

use super::dual::{Dual, Freedom};
use super::group::{Group, Shelf};
use super::stopping::Stopping;
use crate::{Error, Params};
use simd::{ColumnPanel, Kernel, RowPanel};

pub(crate) struct Problem<'a> {
    pub kernel: &'a Kernel<'a>,
    /// The kernel's rows that have one of the two classes, ascending.
    pub samples: Vec<u32>,
    pub labels: &'a [u8],
    pub classes: (usize, usize),
    pub params: Params,
    /// Is told the number of kernel values so far, and may stop the solver.
    pub report: Box<dyn FnMut(f64) -> Result<(), Error> + Send + 'a>,
}

pub(crate) struct Solver<'a> {
    pub(super) problem: Problem<'a>,
    pub(super) dual: Dual,
    pub(super) active: Group,
    /// Of the active rows.
    pub(super) freedoms: Vec<Freedom>,
    /// The active rows, packed when a round first needs them.
    pub(super) panel: Option<RowPanel>,
    /// Positions of the last block's free rows, those that moved most first.
    pub(super) last_free: Vec<usize>,
    pub(super) shelves: Vec<Shelf>,
    /// The gap when shelving was last considered.
    pub(super) shelved_at: f64,
    /// The middle of the last gap.
    pub(super) centre: f64,
    /// Room for a block's kernel values.
    pub(super) matrix: Vec<f32>,
    /// Kernel values so far.
    pub(super) work: f64,
    pub(super) stopping: Stopping,
}

impl<'a> Solver<'a> {
    pub fn new(problem: Problem<'a>) -> Self {
        let is_first =
            |&sample: &u32| usize::from(problem.labels[sample as usize]) == problem.classes.0;
        let dual = Dual::new(
            problem.samples.iter().map(is_first).collect(),
            problem.params.c,
        );
        let rows: Vec<u32> = (0..problem.samples.len() as u32).collect();
        let residuals = rows.iter().map(|&row| dual.sign(row)).collect();
        Self {
            stopping: Stopping::new(problem.params.tolerance, rows.len(), 1),
            problem,
            freedoms: dual.freedoms(&rows),
            dual,
            active: Group { rows, residuals },
            panel: None,
            last_free: Vec::new(),
            shelves: Vec::new(),
            shelved_at: f64::INFINITY,
            centre: 0.0,
            matrix: Vec::new(),
            work: 0.0,
        }
    }

    pub(super) fn samples(&self, rows: impl Iterator<Item = u32>) -> Vec<u32> {
        rows.map(|row| self.problem.samples[row as usize]).collect()
    }

    pub(super) fn pack(&self, rows: &[u32]) -> RowPanel {
        self.problem
            .kernel
            .pack(&self.samples(rows.iter().copied()))
    }

    /// The columns and weights that bring residuals up to date with changes of coefficients.
    pub(super) fn columns(&self, changes: &[(u32, f64)]) -> (ColumnPanel, Vec<[f64; 1]>) {
        let samples = self.samples(changes.iter().map(|&(row, _)| row));
        let weights = changes.iter().map(|&(_, change)| [-change]).collect();
        (self.problem.kernel.pack(&samples), weights)
    }

    pub(super) fn count_work(&mut self, kernel_values: usize) -> Result<(), Error> {
        self.work += kernel_values as f64;
        (self.problem.report)(self.work)
    }
}
