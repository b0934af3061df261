use super::dual::Moment;

/// Rows of the problem and their residuals: the sign of the class, minus the decision value
/// without its bias. LIBSVM calls this `-y * gradient`.
#[derive(Default)]
pub(super) struct Group {
    pub rows: Vec<u32>,
    pub residuals: Vec<f64>,
}

/// Rows that were set aside, with their residuals as they were then.
pub(super) struct Shelf {
    pub group: Group,
    pub since: Moment,
    /// The solver's work at that moment.
    pub work: f64,
}

impl Group {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn append(&mut self, mut other: Self) {
        self.rows.append(&mut other.rows);
        self.residuals.append(&mut other.residuals);
    }

    /// Removes and returns the rows that are marked.
    pub fn split_off(&mut self, marks: &[bool]) -> Self {
        let mut parts = [Self::default(), Self::default()];
        for ((&row, &residual), &marked) in self.rows.iter().zip(&self.residuals).zip(marks) {
            let part = &mut parts[usize::from(marked)];
            part.rows.push(row);
            part.residuals.push(residual);
        }
        let [kept, removed] = parts;
        *self = kept;
        removed
    }
}
