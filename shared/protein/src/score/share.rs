//! Fractions that add up over chains.

pub(super) fn percent(part: f64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part / whole as f64)
}

/// Credit earned out of a number of residues.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Share {
    pub earned: f64,
    pub possible: u64,
}

impl Share {
    pub fn add(&mut self, earned: f64, possible: u64) {
        self.earned += earned;
        self.possible += possible;
    }

    pub fn percent(self) -> Option<f64> {
        percent(self.earned, self.possible)
    }
}
