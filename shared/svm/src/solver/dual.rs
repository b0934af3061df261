//! The coefficients, and a journal that says how they have changed since an earlier moment.

/// A position in the journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct Moment(usize);

pub(super) struct Dual {
    c: f64,
    positive: Vec<bool>,
    /// Signed: between 0 and C for the first class, between -C and 0 for the second.
    coefficients: Vec<f64>,
    /// A row and its earlier coefficient, for its first change after each moment.
    journal: Vec<(u32, f64)>,
    /// The length of the journal just after each row's last entry.
    logged: Vec<usize>,
    latest: Moment,
}

impl Dual {
    pub fn new(positive: Vec<bool>, c: f64) -> Self {
        Self {
            c,
            coefficients: vec![0.0; positive.len()],
            logged: vec![0; positive.len()],
            positive,
            journal: Vec::new(),
            latest: Moment::default(),
        }
    }

    pub fn coefficient(&self, row: u32) -> f64 {
        self.coefficients[row as usize]
    }

    /// 1 for the first class and -1 for the second.
    pub fn sign(&self, row: u32) -> f64 {
        [-1.0, 1.0][usize::from(self.positive[row as usize])]
    }

    pub fn bounds(&self, row: u32) -> (f64, f64) {
        [(-self.c, 0.0), (0.0, self.c)][usize::from(self.positive[row as usize])]
    }

    pub fn freedom(&self, row: u32) -> Freedom {
        let (low, high) = self.bounds(row);
        let coefficient = self.coefficient(row);
        Freedom(u8::from(coefficient < high) | u8::from(coefficient > low) << 1)
    }

    pub fn freedoms(&self, rows: &[u32]) -> Vec<Freedom> {
        rows.iter().map(|&row| self.freedom(row)).collect()
    }

    pub fn set(&mut self, row: u32, coefficient: f64) {
        if self.logged[row as usize] <= self.latest.0 {
            self.journal.push((row, self.coefficient(row)));
            self.logged[row as usize] = self.journal.len();
        }
        self.coefficients[row as usize] = coefficient;
    }

    pub fn now(&mut self) -> Moment {
        self.latest = Moment(self.journal.len());
        self.latest
    }

    /// An upper bound on the number of coefficients that have changed.
    pub fn entries_since(&self, moment: Moment) -> usize {
        self.journal.len() - moment.0
    }

    /// Each coefficient that differs from what it was, and by how much, in row order.
    pub fn changes_since(&self, moment: Moment) -> Vec<(u32, f64)> {
        let mut earlier = self.coefficients.clone();
        for &(row, coefficient) in self.journal[moment.0..].iter().rev() {
            earlier[row as usize] = coefficient;
        }
        let mut changes = vec![(0, 0.0); self.entries_since(moment).min(earlier.len()) + 1];
        let mut count = 0;
        for ((row, now), earlier) in (0..).zip(&self.coefficients).zip(earlier) {
            changes[count] = (row, now - earlier);
            count += usize::from(*now != earlier);
        }
        changes.truncate(count);
        changes
    }

    /// Drops the journal. No earlier moment may be used again.
    pub fn forget(&mut self) {
        for (row, _) in self.journal.drain(..) {
            self.logged[row as usize] = 0;
        }
        self.latest = Moment::default();
    }
}

/// Which ways a coefficient can move. One byte, so that a scan over many vectorises.
#[derive(Debug, Clone, Copy)]
pub(super) struct Freedom(u8);

impl Freedom {
    #[inline(always)]
    pub fn can_rise(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub fn can_fall(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn is_free(self) -> bool {
        self.0 == 3
    }
}
