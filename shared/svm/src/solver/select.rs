//! Finds the gap and the worst violators among the active rows.

use super::dual::Freedom;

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
}

const INDEX_MASK: i64 = (1 << 31) - 1;

/// Orders as `value` does, to about six digits; then the lower position wins.
#[inline(always)]
fn key(value: f64, position: usize) -> i64 {
    let bits = value.to_bits() as i64;
    let ordered = bits ^ ((bits >> 63) & i64::MAX);
    (ordered | INDEX_MASK) ^ position as i64
}

fn position_of(key: i64) -> usize {
    (!key & INDEX_MASK) as usize
}

/// The best rows to raise and to lower.
pub(super) struct Violators {
    pub gap: Gap,
    rising: Vec<i64>,
    falling: Vec<i64>,
}

impl Violators {
    /// Deals the rows into `groups` and keeps each group's worst at either end: one vectorised
    /// pass, and nearly the same rows as a full sort. `centre` is about the middle of the gap.
    #[inline(always)]
    pub fn find(residuals: &[f64], freedoms: &[Freedom], groups: usize, centre: f64) -> Self {
        let groups = groups.min(residuals.len()).max(1);
        let mut rising = vec![i64::MIN; groups];
        let mut falling = vec![i64::MIN; groups];
        let stripes = residuals.chunks(groups).zip(freedoms.chunks(groups));
        for (first, (residuals, freedoms)) in (0..).step_by(groups).zip(stripes) {
            let count = residuals.len();
            let (rising, falling) = (&mut rising[..count], &mut falling[..count]);
            let freedoms = &freedoms[..count];
            for at in 0..count {
                let excess = residuals[at] - centre;
                let rise = if freedoms[at].rise {
                    key(excess, first + at)
                } else {
                    i64::MIN
                };
                let fall = if freedoms[at].fall {
                    key(-excess, first + at)
                } else {
                    i64::MIN
                };
                rising[at] = rising[at].max(rise);
                falling[at] = falling[at].max(fall);
            }
        }
        let end = |keys: &[i64], none: f64| match keys.iter().copied().fold(i64::MIN, i64::max) {
            i64::MIN => none,
            key => residuals[position_of(key)],
        };
        let gap = Gap {
            top: end(&rising, f64::NEG_INFINITY),
            bottom: end(&falling, f64::INFINITY),
        };
        for (keys, other_end) in [
            (&mut rising, gap.bottom - centre),
            (&mut falling, centre - gap.top),
        ] {
            // A row inside the other end of the gap has no partner.
            let threshold = key(other_end, 0);
            let mut kept = 0;
            for at in 0..keys.len() {
                keys[kept] = keys[at];
                kept += usize::from(keys[at] > threshold);
            }
            keys.truncate(kept);
        }
        Self {
            gap,
            rising,
            falling,
        }
    }

    /// The positions of up to `size` rows, half from each end, ascending.
    pub fn block(self, size: usize) -> Vec<usize> {
        let mut positions = Vec::with_capacity(size);
        for mut keys in [self.rising, self.falling] {
            if keys.len() > size / 2 {
                keys.select_nth_unstable_by(size / 2, |left, right| right.cmp(left));
                keys.truncate(size / 2);
            }
            positions.extend(keys.into_iter().map(position_of));
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}
