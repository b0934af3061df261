//! LIBSVM's text formats. Classes keep their numbers, from 0; features count from 1.

use std::io::{self, Write};

use crate::train::check_labels;
use crate::{Classifier, Rows};

/// Writes rows as `svm-train` and `svm-predict` read them.
pub fn write_libsvm_rows(rows: &Rows, labels: &[u8], mut out: impl Write) -> io::Result<()> {
    for (row, label) in (0..rows.len()).zip(labels) {
        write!(out, "{label}")?;
        write_features(rows, row, &mut out)?;
    }
    Ok(())
}

fn write_features(rows: &Rows, row: usize, out: &mut impl Write) -> io::Result<()> {
    for (feature, value) in (1..).zip(rows.row(row)) {
        if value != 0.0 {
            write!(out, " {feature}:{value}")?;
        }
    }
    writeln!(out)
}

impl Classifier {
    /// Writes a model file for `svm-predict`.
    pub fn write_libsvm(
        &self,
        training: &Rows,
        labels: &[u8],
        mut out: impl Write,
    ) -> io::Result<()> {
        check_labels(training, labels, self.classes).map_err(io::Error::other)?;
        let pairs_of = |class: usize| {
            let pairs = self.pairs.iter();
            pairs.filter(move |pair| pair.classes.0 == class || pair.classes.1 == class)
        };
        let mut supports = vec![Vec::new(); self.classes];
        for (row, &label) in (0..).zip(labels) {
            if pairs_of(label.into()).any(|pair| pair.coefficient(row) != 0.0) {
                supports[usize::from(label)].push(row);
            }
        }
        fn list(values: impl Iterator<Item = impl ToString>) -> String {
            values
                .map(|value| value.to_string())
                .collect::<Vec<_>>()
                .join(" ")
        }
        writeln!(
            out,
            "svm_type c_svc\nkernel_type rbf\ngamma {}",
            self.params.gamma
        )?;
        writeln!(out, "nr_class {}", self.classes)?;
        writeln!(
            out,
            "total_sv {}",
            supports.iter().map(Vec::len).sum::<usize>()
        )?;
        writeln!(out, "rho {}", list(self.pairs.iter().map(|pair| pair.rho)))?;
        writeln!(out, "label {}", list(0..self.classes))?;
        writeln!(out, "nr_sv {}\nSV", list(supports.iter().map(Vec::len)))?;
        for (class, rows) in supports.iter().enumerate() {
            for &row in rows {
                write!(
                    out,
                    "{}",
                    list(pairs_of(class).map(|pair| pair.coefficient(row)))
                )?;
                write_features(training, row as usize, &mut out)?;
            }
        }
        Ok(())
    }
}
