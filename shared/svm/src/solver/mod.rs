//! The two-class solver. EXPERIMENT

mod block;
mod dual;
mod select;

use self::block::{Block, MAX_BLOCK};
use self::dual::{Dual, Freedom, Moment};
use self::select::{Gap, Violators};
use crate::kernel::{Kernel, Precision, RowPanel};
use crate::{Error, Pair, Params};

pub(crate) const STOP_SHARE: f64 = 0.8;

pub(crate) struct Problem<'a> {
    pub kernel: &'a Kernel<'a>,
    pub samples: Vec<u32>,
    pub labels: &'a [u8],
    pub classes: (usize, usize),
    pub params: Params,
    pub report: &'a dyn Fn(f64) -> Result<(), Error>,
}

macro_rules! knob {
    ($n:literal, $d:expr) => {{
        static K: std::sync::LazyLock<f64> =
            std::sync::LazyLock::new(|| std::env::var($n).map_or($d, |v| v.parse().unwrap()));
        *K
    }};
}

#[derive(Default)]
struct Group {
    rows: Vec<u32>,
    residuals: Vec<f64>,
}

impl Group {
    fn append(&mut self, mut other: Group) {
        self.rows.append(&mut other.rows);
        self.residuals.append(&mut other.residuals);
    }
    fn split_off(&mut self, mut leaves: impl FnMut(u32, f64) -> bool) -> Group {
        let mut parts = [Group::default(), Group::default()];
        for (&row, &residual) in self.rows.iter().zip(&self.residuals) {
            let part = &mut parts[usize::from(leaves(row, residual))];
            part.rows.push(row);
            part.residuals.push(residual);
        }
        let [stay, left] = parts;
        *self = stay;
        left
    }
}

struct Shelf {
    group: Group,
    since: Moment,
    work: f64,
}

struct Solver<'a> {
    problem: Problem<'a>,
    dual: Dual,
    active: Group,
    view: Option<(RowPanel, Vec<Freedom>)>,
    shelves: Vec<Shelf>,
    matrix: Vec<f32>,
    centre: f64,
    rounds: u64,
    work: f64,
    stats: [f64; 4],
    last: Vec<usize>,
    interior: f64,
}

pub(crate) fn solve(problem: Problem) -> Result<Pair, Error> {
    let positive = problem
        .samples
        .iter()
        .map(|&s| usize::from(problem.labels[s as usize]) == problem.classes.0)
        .collect();
    let dual = Dual::new(positive, problem.params.c);
    let mut solver = Solver {
        problem,
        dual,
        active: Group::default(),
        view: None,
        shelves: Vec::new(),
        matrix: Vec::new(),
        centre: 0.0,
        rounds: 0,
        work: 0.0,
        stats: [0.0; 4],
        last: vec![],
        interior: 0.0,
    };
    let n = solver.problem.samples.len();
    let mut sizes = vec![n];
    while sizes[sizes.len() - 1] as f64 > knob!("MINSTAGE", 1e9) {
        sizes.push((sizes[sizes.len() - 1] as f64 / knob!("GROW", 4.0)) as usize);
    }
    let mut admitted = 0.0;
    for &size in sizes.iter().rev() {
        let share = size as f64 / n as f64;
        let rows: Vec<u32> = (0..n as u32)
            .filter(|row| {
                (admitted..share)
                    .contains(&(f64::from(row.wrapping_mul(0x9E37_79B9)) / 4294967296.0))
            })
            .collect();
        solver.admit(rows, admitted == 0.0)?;
        admitted = share;
        solver.optimise(
            if size == n {
                STOP_SHARE * solver.problem.params.tolerance
            } else {
                knob!("STAGEGAP", 0.3)
            },
            size == n,
        )?;
    }
    Ok(solver.finish())
}

impl Solver<'_> {
    fn trace(&self, what: &str) {
        if knob!("TRACE", 0.0) > 0.0 && self.problem.classes == (0, 2) {
            let n = self.problem.samples.len() as f64;
            eprintln!(
                "{what}: round {} active {} shelves {} work/n {:.0}",
                self.rounds,
                self.active.rows.len(),
                self.shelves.len(),
                self.work / n
            );
        }
    }

    fn samples(&self, rows: impl IntoIterator<Item = u32>) -> Vec<u32> {
        rows.into_iter()
            .map(|row| self.problem.samples[row as usize])
            .collect()
    }

    fn catch_up(&mut self, group: &mut Group, changes: &[(u32, f64)]) -> Result<(), Error> {
        if changes.is_empty() {
            return Ok(());
        }
        let kernel = self.problem.kernel;
        let columns = kernel.pack(&self.samples(changes.iter().map(|c| c.0)));
        let weights: Vec<_> = changes.iter().map(|c| [-c.1]).collect();
        for (rows, residuals) in group
            .rows
            .chunks(8192)
            .zip(group.residuals.chunks_mut(8192))
        {
            kernel.accumulate(
                &kernel.pack(&self.samples(rows.iter().copied())),
                &columns,
                &weights,
                residuals.as_chunks_mut().0,
            );
            let w = (rows.len() * changes.len()) as f64;
            self.work += w;
            self.stats[0] += w;
            (self.problem.report)(0.0)?;
        }
        Ok(())
    }

    fn admit(&mut self, rows: Vec<u32>, first: bool) -> Result<(), Error> {
        let residuals = rows.iter().map(|&row| self.dual.sign(row)).collect();
        let mut group = Group { rows, residuals };
        self.view = None;
        if first {
            self.active = group;
            return Ok(());
        }
        while !self.shelves.is_empty() {
            self.recall()?;
        }
        self.dual.forget();
        let supports: Vec<_> = (0..self.problem.samples.len() as u32)
            .map(|row| (row, self.dual.coefficient(row)))
            .filter(|c| c.1 != 0.0)
            .collect();
        self.catch_up(&mut group, &supports)?;
        let before = self.dual.now();
        let centre = self.centre;
        let mut ends = [Vec::new(), Vec::new()];
        for (&row, &residual) in group.rows.iter().zip(&group.residuals) {
            let sign = self.dual.sign(row);
            ends[usize::from(sign > 0.0)].push(((residual - centre) * sign, row));
        }
        for end in &mut ends {
            end.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        }
        let c = self.problem.params.c;
        let mut jumped = vec![false; self.problem.samples.len()];
        for (low, high) in ends[0]
            .iter()
            .zip(&ends[1])
            .take_while(|(l, h)| l.0 + h.0 > 2.0 * knob!("JUMP", 0.2))
        {
            self.dual.set(low.1, -c);
            self.dual.set(high.1, c);
            jumped[low.1 as usize] = true;
            jumped[high.1 as usize] = true;
        }
        self.active.append(group);
        for shell in [knob!("S3", 1.8), knob!("S2", 1.35), 1.0] {
            let dual = &self.dual;
            let far = self.active.split_off(|row, residual| {
                let f = dual.freedom(row);
                let outside = (centre - residual) * dual.sign(row);
                f.rise != f.fall
                    && if dual.coefficient(row) == 0.0 {
                        outside > shell * knob!("OUT", 0.6)
                    } else {
                        -outside > shell * knob!("IN", 0.8)
                    }
            });
            self.shelves.push(Shelf {
                group: far,
                since: before,
                work: self.work,
            });
        }
        self.trace("predicted");
        let mut active = std::mem::take(&mut self.active);
        self.catch_up(&mut active, &self.dual.changes_since(before))?;
        self.active = active;
        self.trace("admitted");
        Ok(())
    }

    fn recall(&mut self) -> Result<(), Error> {
        if let Some(mut shelf) = self.shelves.pop() {
            let changes = self.dual.changes_since(shelf.since);
            self.catch_up(&mut shelf.group, &changes)?;
            let v = shelf
                .group
                .rows
                .iter()
                .zip(&shelf.group.residuals)
                .filter(|(r, u)| {
                    if self.dual.freedom(**r).rise {
                        **u > self.centre + 1e-3
                    } else {
                        **u < self.centre - 1e-3
                    }
                })
                .count();
            let what = format!(
                "  recall {} rows x {} changes, {v} violators",
                shelf.group.rows.len(),
                changes.len()
            );
            self.active.append(shelf.group);
            self.view = None;
            self.trace(&what);
        }
        if self.shelves.is_empty() {
            self.dual.forget();
        }
        Ok(())
    }

    fn optimise(&mut self, target: f64, _last: bool) -> Result<(), Error> {
        let kernel = self.problem.kernel;
        let mut shrunk_at = f64::INFINITY;
        loop {
            let n = self.active.rows.len();
            let size = (((n as f64).sqrt() * knob!("BLOCK", 2.5)) as usize)
                .clamp(knob!("MINBLOCK", 128.0) as usize, MAX_BLOCK)
                / 32
                * 32;
            let freedoms: Vec<Freedom>;
            let f = match &self.view {
                Some(v) => &v.1,
                None => {
                    freedoms = self
                        .active
                        .rows
                        .iter()
                        .map(|&r| self.dual.freedom(r))
                        .collect();
                    &freedoms
                }
            };
            let violators = kernel.isa.vectorise(
                #[inline(always)]
                || Violators::find(&self.active.residuals, f, 2 * size, self.centre),
            );
            let gap = violators.gap;
            if gap.middle().is_finite() {
                self.centre = gap.middle();
            }
            if gap.width() <= target {
                if self.shelves.is_empty() {
                    return Ok(());
                }
                self.recall()?;
                shrunk_at = f64::INFINITY;
                continue;
            }
            if self.rounds > 2_000_000 {
                return Err(Error::NotConverged {
                    gap: gap.width(),
                    tolerance: self.problem.params.tolerance,
                    rounds: self.rounds,
                });
            }
            if gap.width() < knob!("EVERY", 0.8) * shrunk_at {
                shrunk_at = gap.width();
                let reach = knob!("REACH", 0.5) * gap.width().powf(knob!("POW", 1.0))
                    + knob!("FLOOR", 0.02);
                let (dual, centre) = (&self.dual, self.centre);
                let leaves = |row: u32, residual: f64| {
                    let f = dual.freedom(row);
                    (!f.rise & (residual > centre + reach))
                        | (!f.fall & (residual < centre - reach))
                };
                let count = self
                    .active
                    .rows
                    .iter()
                    .zip(&self.active.residuals)
                    .filter(|(r, u)| leaves(**r, **u))
                    .count();
                if count as f64 > knob!("LEAST", 0.15) * n as f64 && n > 512 {
                    let group = self.active.split_off(leaves);
                    self.shelves.push(Shelf {
                        group,
                        since: self.dual.now(),
                        work: self.work,
                    });
                    self.view = None;
                    self.trace(&format!("  shrink at gap {:.4}", gap.width()));
                    continue;
                }
            }
            let (panel, mut freedoms) = match self.view.take() {
                Some(view) => view,
                None => (
                    kernel.pack(&self.samples(self.active.rows.iter().copied())),
                    self.active
                        .rows
                        .iter()
                        .map(|&r| self.dual.freedom(r))
                        .collect(),
                ),
            };
            let positions = violators.block(size);
            let rows: Vec<u32> = positions.iter().map(|&p| self.active.rows[p]).collect();
            let stride = kernel.matrix(&self.samples(rows.iter().copied()), &mut self.matrix);
            let mut residuals: Vec<f32> = positions
                .iter()
                .map(|&p| (self.active.residuals[p] - self.centre) as f32)
                .collect();
            residuals.resize(stride, 0.0);
            let mut block = Block {
                matrix: &self.matrix,
                residuals,
                coefficients: rows.iter().map(|&r| self.dual.coefficient(r)).collect(),
                bounds: rows.iter().map(|&r| self.dual.bounds(r)).collect(),
            };
            let loose = if gap.width() > knob!("SWITCH", 0.2) {
                knob!("LOOSE", 0.7)
            } else {
                knob!("LOOSE2", 0.5)
            };
            kernel.isa.vectorise(
                #[inline(always)]
                || block.solve((loose * gap.width()).max(0.7 * target) as f32, 20 * size),
            );
            let (mut changed, mut weights) = (Vec::new(), Vec::new());
            for ((&row, &position), &coefficient) in
                rows.iter().zip(&positions).zip(&block.coefficients)
            {
                let old = self.dual.coefficient(row);
                if coefficient != old {
                    self.dual.set(row, coefficient);
                    freedoms[position] = self.dual.freedom(row);
                    changed.push(row);
                    weights.push([old - coefficient]);
                }
            }
            kernel.accumulate(
                &panel,
                &kernel.pack(&self.samples(changed)),
                &weights,
                self.active.residuals.as_chunks_mut().0,
            );
            self.view = Some((panel, freedoms));
            self.rounds += 1;
            self.work += (n * weights.len() + stride * stride) as f64;
            self.stats[1] += (n * weights.len()) as f64;
            self.stats[2] += (stride * stride) as f64;
            (self.problem.report)(0.0)?;
        }
    }

    fn finish(self) -> Pair {
        let mut gap = Gap {
            top: f64::NEG_INFINITY,
            bottom: f64::INFINITY,
        };
        let (mut objective, mut free, mut free_sum) = (0.0, 0.0, 0.0);
        for (&row, &residual) in self.active.rows.iter().zip(&self.active.residuals) {
            let f = self.dual.freedom(row);
            if f.rise {
                gap.top = gap.top.max(residual);
            }
            if f.fall {
                gap.bottom = gap.bottom.min(residual);
            }
            if f.rise && f.fall {
                free += 1.0;
                free_sum += residual;
            }
            objective -= 0.5 * self.dual.coefficient(row) * (self.dual.sign(row) + residual);
        }
        let c = self.problem.params.c;
        let (rows, coefficients): (Vec<u32>, Vec<f64>) = (0..)
            .zip(&self.problem.samples)
            .map(|(row, &sample)| {
                let v = self.dual.coefficient(row);
                (
                    sample,
                    if v.abs() == c || self.problem.kernel.precision == Precision::Double {
                        v
                    } else {
                        f64::from(v as f32).clamp(-c, c)
                    },
                )
            })
            .filter(|p| p.1 != 0.0)
            .unzip();
        if knob!("STATS", 0.0) > 0.0 {
            let base = (self.problem.samples.len() * rows.len()) as f64;
            eprintln!(
                "n {} sv {} free {free} rounds {} x{:.3} = catch {:.3} + active {:.3} + tile {:.3}",
                self.problem.samples.len(),
                rows.len(),
                self.rounds,
                self.work / base,
                self.stats[0] / base,
                self.stats[1] / base,
                self.stats[2] / base
            );
        }
        Pair {
            classes: self.problem.classes,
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
