//! Finds the gap and the worst violators among the active rows.

use super::dual::Freedom;
use super::key::{self, INDICES};

/// The two ends of the gap. At the optimum `top <= bottom`, and the bias lies between them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gap {
    /// The largest residual of a coefficient that can rise.
    pub top: f64,
    /// The smallest residual of a coefficient that can fall.
    pub bottom: f64,
}

impl Gap {
    pub fn width(self) -> f64 {
        self.top - self.bottom
    }

    pub fn middle(self) -> f64 {
        0.5 * (self.top + self.bottom)
    }

    /// LIBSVM's rule, given the sum and the number of the free rows' residuals.
    pub fn bias(self, sum: f64, free: f64) -> f64 {
        if free > 0.0 {
            sum / free
        } else {
            self.middle()
        }
    }
}

/// The best rows to raise and to lower.
pub(super) struct Violators {
    pub gap: Gap,
    groups: usize,
    /// For each end of the gap, the key of each group's worst row.
    worst: [Vec<i32>; 2],
    /// A row whose key is not above this lies inside the other end, so it has no partner.
    thresholds: [i32; 2],
}

impl Violators {
    /// Deals the rows into `groups` and keeps each group's worst at either end: one vectorised
    /// pass, and nearly the same rows as a full sort. `centre` is about the middle of the gap.
    #[inline(always)]
    pub fn find(residuals: &[f64], freedoms: &[Freedom], groups: usize, centre: f64) -> Self {
        let groups = groups
            .max(residuals.len().div_ceil(INDICES))
            .min(residuals.len())
            .max(1);
        let mut worst = [vec![key::NONE; groups], vec![key::NONE; groups]];
        let stripes = residuals.chunks(groups).zip(freedoms.chunks(groups));
        for (stripe, (residuals, freedoms)) in (0..).zip(stripes) {
            let [rising, falling] = &mut worst;
            scan(residuals, freedoms, centre, stripe, rising, falling);
        }
        let end = |keys: &[i32], none: f64| {
            let best = keys.iter().copied().fold(key::NONE, i32::max);
            let group = keys.iter().position(|&key| key == best && key != key::NONE);
            group.map_or(none, |group| residuals[key::index(best) * groups + group])
        };
        let gap = Gap {
            top: end(&worst[0], f64::NEG_INFINITY),
            bottom: end(&worst[1], f64::INFINITY),
        };
        let thresholds = [gap.bottom - centre, centre - gap.top]
            .map(|end| key::new(end as f32, INDICES as i32 - 1) - 1);
        Self {
            gap,
            groups,
            worst,
            thresholds,
        }
    }

    /// The positions of up to `size` rows, half from each end. A row may come twice.
    pub fn block(&self, size: usize) -> Vec<usize> {
        let mut positions = Vec::with_capacity(size);
        for (keys, threshold) in self.worst.iter().zip(self.thresholds) {
            // Worst first, and all distinct, so that no choice is left to the library's algorithm.
            let mut ranked = vec![0; keys.len()];
            let mut kept = 0;
            for (group, &key) in (0..).zip(keys) {
                ranked[kept] = i64::from(!key) << 32 | group;
                kept += usize::from(key > threshold);
            }
            if kept > size / 2 {
                ranked[..kept].select_nth_unstable(size / 2);
            }
            let groups = ranked[..kept.min(size / 2)]
                .iter()
                .map(|&rank| rank as u32 as usize);
            positions.extend(groups.map(|group| key::index(keys[group]) * self.groups + group));
        }
        positions
    }
}

#[inline(always)]
fn scan(
    residuals: &[f64],
    freedoms: &[Freedom],
    centre: f64,
    stripe: i32,
    rising: &mut [i32],
    falling: &mut [i32],
) {
    let count = residuals.len();
    let (freedoms, rising, falling) = (
        &freedoms[..count],
        &mut rising[..count],
        &mut falling[..count],
    );
    for at in 0..count {
        let excess = (residuals[at] - centre) as f32;
        let rise = if freedoms[at].can_rise() {
            key::new(excess, stripe)
        } else {
            key::NONE
        };
        let fall = if freedoms[at].can_fall() {
            key::new(-excess, stripe)
        } else {
            key::NONE
        };
        rising[at] = rising[at].max(rise);
        falling[at] = falling[at].max(fall);
    }
}
