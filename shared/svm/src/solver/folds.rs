//! One pair of classes, solved once for each fold that is held out.
//!
//! The folds' problems share most of their rows, so they start from one rough solution on all
//! rows and advance in step: a round's block has one matrix for all of them, and each kernel
//! value updates the residuals of all. Each still ends within the tolerance on its own rows.

use std::array::from_fn;

use super::block::{Block, MAX_BLOCK, Stop};
use super::key;
use super::select::Gap;
use super::state::{Problem, Solver};
use super::stopping::{BLOCK_STEPS, Stopping};
use crate::Error;
use simd::{Kernel, RowPanel, TILE};

/// Folds that are solved in step, a lane each.
pub(crate) const LANES: usize = 10;
type Lanes = [f64; LANES];

/// The tolerance of the solution on all rows. Holding a fold out disturbs it by more than this.
const ROUGH: f64 = 0.15;
/// The first block lacks some rows that must move, so solving it closely would be wasted.
const FIRST_GAP: f64 = 0.04;

#[derive(Clone, Copy)]
struct Row {
    sample: u32,
    /// The lane that holds it out; `LANES` or more for none.
    lane: u8,
    positive: bool,
    bounds: (f64, f64),
}

impl Row {
    #[inline(always)]
    fn bounds(&self, lane: usize) -> (f64, f64) {
        if lane == usize::from(self.lane) {
            (0.0, 0.0)
        } else {
            self.bounds
        }
    }
}

pub(crate) struct Folds<'a> {
    kernel: &'a Kernel<'a>,
    rows: Vec<Row>,
    coefficients: Vec<Lanes>,
    residuals: Vec<Lanes>,
    /// The coefficients that `residuals` reflect.
    applied: Vec<Lanes>,
    biases: Lanes,
    /// The most free coefficients in any lane.
    free: usize,
}

impl<'a> Folds<'a> {
    /// `lanes` gives the lane that holds out each sample. Every lane must keep both classes.
    pub fn solve(mut problem: Problem<'a>, lanes: &[u8]) -> Result<Self, Error> {
        let stopping = Stopping::new(problem.params.tolerance, problem.samples.len(), LANES);
        problem.params.tolerance = problem.params.tolerance.max(ROUGH);
        let mut rough = Solver::new(problem);
        rough.advance(f64::INFINITY)?;

        let rows = (0..).zip(&rough.problem.samples).map(|(row, &sample)| Row {
            sample,
            lane: lanes[sample as usize],
            positive: rough.dual.sign(row) > 0.0,
            bounds: rough.dual.bounds(row),
        });
        let rows: Vec<Row> = rows.collect();
        let applied = (0..rows.len() as u32).map(|row| [rough.dual.coefficient(row); LANES]);
        let applied: Vec<Lanes> = applied.collect();
        let mut residuals = vec![[0.0; LANES]; rows.len()];
        for (&row, &residual) in rough.active.rows.iter().zip(&rough.active.residuals) {
            residuals[row as usize] = [residual; LANES];
        }
        let mut folds = Self {
            kernel: rough.problem.kernel,
            rows,
            coefficients: applied.clone(),
            residuals,
            applied,
            biases: [rough.centre; LANES],
            free: rough.freedoms.iter().filter(|row| row.is_free()).count(),
        };
        folds.converge(stopping)?;
        Ok(folds)
    }

    /// For each of the pair's own samples that is held out, its decision value.
    pub fn held_out(&self) -> impl Iterator<Item = (u32, f64)> {
        (self.rows.iter().zip(&self.residuals)).filter_map(|(row, residuals)| {
            let (lane, sign) = (usize::from(row.lane), if row.positive { 1.0 } else { -1.0 });
            Some((row.sample, sign - residuals.get(lane)? + self.biases[lane]))
        })
    }

    /// Every lane's decision value for each of these samples.
    pub fn decide(&self, samples: &[u32]) -> Vec<Lanes> {
        let mut decisions = vec![self.biases; samples.len()];
        let weights = self.coefficients.iter().copied();
        self.accumulate(&self.kernel.pack(samples), weights, &mut decisions);
        decisions
    }

    fn converge(&mut self, mut stopping: Stopping) -> Result<(), Error> {
        let panel = self.kernel.pack(&self.samples(0..self.rows.len()));
        let mut matrix = Vec::new();

        let mut block = self.hold_out();
        let mut residuals: Vec<Lanes> = block.iter().map(|&row| self.residuals[row]).collect();
        let block_panel = self.kernel.pack(&self.samples(block.iter().copied()));
        self.accumulate(&block_panel, self.changes(), &mut residuals);
        let mut stops = [Some(FIRST_GAP.max(stopping.block_gap())); LANES];
        loop {
            stopping.steps += self.solve_block(&block, &residuals, stops, &mut matrix);
            let mut all = std::mem::take(&mut self.residuals);
            self.accumulate(&panel, self.changes(), &mut all);
            self.residuals = all;
            self.applied.copy_from_slice(&self.coefficients);

            let gaps = self.kernel.isa.vectorise(
                #[inline(always)]
                || self.survey(),
            );
            let gap = gaps.map(Gap::width).into_iter().fold(0.0, f64::max);
            stopping.count_moves(block.len());
            if stopping.is_solved(gap) {
                return Ok(());
            }
            stopping.check(gap, false)?;
            let open = gaps.map(|gap| (!stopping.is_solved(gap.width())).then_some(gap));
            stops = open.map(|gap| gap.and(Some(stopping.block_gap())));
            block = self.next_block(open);
            residuals = block.iter().map(|&row| self.residuals[row]).collect();
        }
    }

    /// Clears the held-out coefficients, and balances each lane again on the rows nearest to the
    /// margin. Returns the first block: those nearest rows.
    fn hold_out(&mut self) -> Vec<usize> {
        let mut excess = [0.0; LANES];
        for (row, coefficients) in self.rows.iter().zip(&mut self.coefficients) {
            if let Some(coefficient) = coefficients.get_mut(usize::from(row.lane)) {
                excess[usize::from(row.lane)] -= std::mem::take(coefficient);
            }
        }
        let distances = self.residuals.iter().map(|r| (r[0] - self.biases[0]).abs());
        let block = self.lowest(distances);
        for (lane, mut excess) in excess.into_iter().enumerate() {
            for row in block.iter().copied().chain(0..self.rows.len()) {
                let (low, high) = self.rows[row].bounds(lane);
                let wanted = self.coefficients[row][lane] - excess;
                self.coefficients[row][lane] = wanted.clamp(low, high);
                excess = self.coefficients[row][lane] - wanted;
                if excess == 0.0 {
                    break;
                }
            }
        }
        block
    }

    /// The rows that violate most, or nearly violate, in a lane that still has a gap.
    fn next_block(&self, gaps: [Option<Gap>; LANES]) -> Vec<usize> {
        let open: Vec<(usize, Gap)> = (0..LANES).filter_map(|l| Some((l, gaps[l]?))).collect();
        // Rows at the ends of a gap always come, or a round might have no step to take.
        let mut ends = [(false, false); LANES];
        let slack = |row: usize| {
            let mut slack = f64::INFINITY;
            for &(lane, gap) in &open {
                let (low, high) = self.rows[row].bounds(lane);
                let (value, residual) = (self.coefficients[row][lane], self.residuals[row][lane]);
                let (rise, fall) = (value < high, value > low);
                let excess = residual - self.biases[lane];
                let barrier = |open: bool| [f64::INFINITY, 0.0][usize::from(open)];
                for side in [barrier(rise) - excess, barrier(fall) + excess] {
                    slack = if side < slack { side } else { slack };
                }
                let top = rise & (residual == gap.top) & !ends[lane].0;
                let bottom = fall & (residual == gap.bottom) & !ends[lane].1;
                if top | bottom {
                    ends[lane] = (ends[lane].0 | top, ends[lane].1 | bottom);
                    slack = f64::NEG_INFINITY;
                }
            }
            slack
        };
        self.lowest((0..self.rows.len()).map(slack))
    }

    /// A block of the rows with the lowest values, lowest first.
    fn lowest(&self, values: impl Iterator<Item = f64>) -> Vec<usize> {
        let size = (64 + 2 * self.free).next_multiple_of(TILE).min(MAX_BLOCK);
        let rank = |(row, value)| i64::from(key::new(value as f32, 0)) << 32 | row;
        let mut ranks: Vec<i64> = (0..).zip(values).map(rank).collect();
        if size < ranks.len() {
            ranks.select_nth_unstable(size);
            ranks.truncate(size);
        }
        ranks.sort_unstable();
        ranks.into_iter().map(|rank| rank as u32 as usize).collect()
    }

    /// Solves the block in each lane that has a gap to stop at. Returns the number of steps.
    fn solve_block(
        &mut self,
        block: &[usize],
        residuals: &[Lanes],
        gaps: [Option<f64>; LANES],
        matrix: &mut Vec<f32>,
    ) -> usize {
        let mut taken = 0;
        let stride = (self.kernel).matrix(&self.samples(block.iter().copied()), matrix);
        for (lane, gap) in gaps.into_iter().enumerate() {
            let Some(gap) = gap else { continue };
            let rows = block.iter().zip(residuals).map(|(&row, residuals)| {
                let residual = residuals[lane] - self.biases[lane];
                (
                    residual,
                    self.coefficients[row][lane],
                    self.rows[row].bounds(lane),
                )
            });
            let mut solver = Block::new(matrix, stride, rows);
            let (moved, steps) = (block.len(), BLOCK_STEPS * block.len());
            taken += self.kernel.isa.vectorise(
                #[inline(always)]
                || solver.solve(Stop { gap, moved, steps }),
            );
            for (&row, coefficient) in block.iter().zip(solver.coefficients) {
                self.coefficients[row][lane] = coefficient;
            }
        }
        taken
    }

    /// Finds each lane's gap, and sets its bias.
    #[inline(always)]
    fn survey(&mut self) -> [Gap; LANES] {
        let (mut tops, mut bottoms) = ([f64::NEG_INFINITY; LANES], [f64::INFINITY; LANES]);
        let (mut counts, mut sums) = ([0.0; LANES], [0.0; LANES]);
        let rows = self.rows.iter().zip(&self.coefficients);
        for ((row, coefficients), residuals) in rows.zip(&self.residuals) {
            for lane in 0..LANES {
                let ((low, high), residual) = (row.bounds(lane), residuals[lane]);
                let (rise, fall) = (coefficients[lane] < high, coefficients[lane] > low);
                let (top, bottom) = (tops[lane], bottoms[lane]);
                tops[lane] = if rise & (residual > top) {
                    residual
                } else {
                    top
                };
                bottoms[lane] = if fall & (residual < bottom) {
                    residual
                } else {
                    bottom
                };
                counts[lane] += if rise & fall { 1.0 } else { 0.0 };
                sums[lane] += if rise & fall { residual } else { 0.0 };
            }
        }
        let gaps: [Gap; LANES] = from_fn(|lane| Gap {
            top: tops[lane],
            bottom: bottoms[lane],
        });
        self.biases = from_fn(|lane| gaps[lane].bias(sums[lane], counts[lane]));
        self.free = counts.into_iter().fold(0.0, f64::max) as usize;
        gaps
    }

    fn samples(&self, rows: impl Iterator<Item = usize>) -> Vec<u32> {
        rows.map(|row| self.rows[row].sample).collect()
    }

    /// The weights that bring residuals up to date.
    fn changes(&self) -> impl Iterator<Item = Lanes> {
        let rows = self.applied.iter().zip(&self.coefficients);
        rows.map(|(old, new)| from_fn(|lane| old[lane] - new[lane]))
    }

    /// Adds each row's kernel values, times its weights, to the panel's totals.
    fn accumulate(&self, panel: &RowPanel, all: impl Iterator<Item = Lanes>, totals: &mut [Lanes]) {
        let mut samples = Vec::with_capacity(self.rows.len());
        let mut weights = Vec::with_capacity(self.rows.len());
        for (row, lanes) in self.rows.iter().zip(all) {
            if lanes.iter().fold(0, |bits, lane| bits | lane.to_bits()) != 0 {
                samples.push(row.sample);
                weights.push(lanes);
            }
        }
        (self.kernel).accumulate(panel, &self.kernel.pack(&samples), &weights, totals);
    }
}
