//! The two-class solver: SMO on blocks of the worst violators, with no kernel cache.
//!
//! It ends with every row active and up to date, so its gap is over all of them.

mod block;
mod dual;
mod folds;
mod group;
mod key;
mod pace;
mod round;
mod select;
mod shelf;
mod turns;

use self::dual::{Dual, Freedom};
pub(crate) use self::folds::{Folds, LANES};
use self::group::Group;
use self::pace::Pace;
use self::select::Gap;
use self::shelf::Shelf;
pub(crate) use self::turns::take_turns;
use crate::{Error, Pair, Params};
use simd::{ColumnPanel, Kernel, Precision, RowPanel};

/// The solver stops at this share of the tolerance. The rest is room for rounding errors.
pub(crate) const STOP_SHARE: f64 = 0.8;

/// The solver gives up when the average row has moved this often. Protein profiles need 1 or 2
/// passes at C = 1, and under 100 at C = 10,000.
const MAX_PASSES: f64 = 5000.0;
/// Or after this many steps of SMO for each row, where C = 10,000 takes up to 2,000.
const MAX_STEPS: usize = 20_000;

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
    problem: Problem<'a>,
    dual: Dual,
    active: Group,
    /// Of the active rows.
    freedoms: Vec<Freedom>,
    /// The active rows, packed when a round first needs them.
    panel: Option<RowPanel>,
    /// Positions of the last block's free rows, those that moved most first.
    last_free: Vec<usize>,
    shelves: Vec<Shelf>,
    /// The gap when shelving was last considered.
    shelved_at: f64,
    /// The middle of the last gap.
    centre: f64,
    /// Room for a block's kernel values.
    matrix: Vec<f32>,
    work: f64,
    /// How often the average row has moved.
    passes: f64,
    /// Steps of SMO inside blocks.
    steps: usize,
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
            passes: 0.0,
            steps: 0,
        }
    }

    /// Kernel values so far.
    pub fn work(&self) -> f64 {
        self.work
    }

    /// Works until the problem is solved, or returns `None` once `work` has passed `pause`.
    /// Pauses do not change the result.
    pub fn advance(&mut self, pause: f64) -> Result<Option<Pair>, Error> {
        while self.work < pause {
            if self.shelves_are_overdue() {
                while !self.shelves.is_empty() {
                    self.recall()?;
                }
            }
            let pace = Pace::new(self.active.len(), self.passes);
            let violators = self.violators(&pace);
            let gap = violators.gap.width();
            if gap <= self.target() {
                if self.shelves.is_empty() {
                    return Ok(Some(self.solution()));
                }
                self.recall()?;
            } else if !self.shelve(gap) {
                let changed = self.round(&violators, &pace)?;
                // Rounds that move far fewer rows than they may are a sign of trouble too.
                self.passes +=
                    changed.max(pace.moved / 2) as f64 / self.problem.samples.len() as f64;
                let most_steps = MAX_STEPS * self.problem.samples.len().max(500);
                if changed == 0 || self.passes > MAX_PASSES || self.steps > most_steps {
                    let tolerance = self.problem.params.tolerance;
                    return Err(Error::NotConverged { gap, tolerance });
                }
            }
        }
        // Waiting pairs give up their memory, unless it is too little to matter.
        self.panel.take_if(|_| self.active.len() > 50_000);
        Ok(None)
    }

    fn target(&self) -> f64 {
        STOP_SHARE * self.problem.params.tolerance
    }

    fn samples(&self, rows: impl Iterator<Item = u32>) -> Vec<u32> {
        rows.map(|row| self.problem.samples[row as usize]).collect()
    }

    fn pack(&self, rows: &[u32]) -> RowPanel {
        self.problem
            .kernel
            .pack(&self.samples(rows.iter().copied()))
    }

    /// The columns and weights that bring residuals up to date with changes of coefficients.
    fn columns(&self, changes: &[(u32, f64)]) -> (ColumnPanel, Vec<[f64; 1]>) {
        let samples = self.samples(changes.iter().map(|&(row, _)| row));
        let weights = changes.iter().map(|&(_, change)| [-change]).collect();
        (self.problem.kernel.pack(&samples), weights)
    }

    fn count_work(&mut self, kernel_values: usize) -> Result<(), Error> {
        self.work += kernel_values as f64;
        (self.problem.report)(self.work)
    }

    fn solution(&self) -> Pair {
        let mut gap = Gap {
            top: f64::NEG_INFINITY,
            bottom: f64::INFINITY,
        };
        let (mut objective, mut free, mut free_sum) = (0.0, 0.0, 0.0);
        for (&row, &residual) in self.active.rows.iter().zip(&self.active.residuals) {
            let freedom = self.dual.freedom(row);
            if freedom.can_rise() {
                gap.top = gap.top.max(residual);
            }
            if freedom.can_fall() {
                gap.bottom = gap.bottom.min(residual);
            }
            if freedom.is_free() {
                free += 1.0;
                free_sum += residual;
            }
            objective -= 0.5 * self.dual.coefficient(row) * (self.dual.sign(row) + residual);
        }
        let c = self.problem.params.c;
        // The kernel rounds weights to its precision, so more digits would only take up room.
        let rounded = |value: f64| match self.problem.kernel.precision {
            Precision::Single if value.abs() < c => f64::from(value as f32).clamp(-c, c),
            _ => value,
        };
        let (rows, coefficients) = (0..)
            .zip(&self.problem.samples)
            .map(|(row, &sample)| (sample, rounded(self.dual.coefficient(row))))
            .filter(|&(_, coefficient)| coefficient != 0.0)
            .unzip();
        Pair {
            classes: self.problem.classes,
            // LIBSVM's rule.
            rho: -if free > 0.0 {
                free_sum / free
            } else {
                gap.middle()
            },
            gap: gap.width().max(0.0),
            objective,
            rows,
            coefficients,
        }
    }
}
