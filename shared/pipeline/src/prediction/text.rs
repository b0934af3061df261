//! An evaluation as tables for a terminal.

use std::fmt::{self, Display, Formatter};

use super::evaluation::Evaluation;

/// A percentage, or a dash where there is nothing to divide by.
struct Figure(Option<f64>);

impl Display for Figure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.map_or("-".into(), |value| format!("{value:.2}")))
    }
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.headline(f)?;
        if let Some(overlap) = &self.overlap {
            overlap.fmt(f)?;
        }
        self.states(f)?;
        self.bins(f)?;
        self.crossed(f)
    }
}

impl Evaluation {
    /// A line per chain, to follow what `Display` gives.
    pub fn chain_table(&self) -> impl Display {
        fmt::from_fn(|f| {
            writeln!(f, "\n length  labelled      Q3  SOV'99  chain")?;
            self.per_chain.iter().try_for_each(|c| {
                write!(f, "{:7}{:10}", c.length, c.residues)?;
                writeln!(f, "{:8.2}{:8.2}  {}", c.q3, c.sov99, c.id)
            })
        })
    }

    fn headline(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (all, bounds) = (&self.overall, self.intervals.as_ref());
        writeln!(f, "{:<20}{:>8}", "chains", all.chains)?;
        writeln!(f, "{:<20}{:>8}", "labelled residues", all.residues)?;
        for (name, value, interval) in [
            ("Q3", Some(all.q3), bounds.map(|b| b.q3)),
            (
                "mean Q3 per chain",
                Some(all.mean_q3),
                bounds.map(|b| b.mean_q3),
            ),
            ("SOV'99", Some(all.sov99), bounds.map(|b| b.sov99)),
            ("internal Q3", all.internal_q3, None),
            ("boundary Q3", all.boundary_q3, None),
            ("calibration error", Some(self.calibration.ece), None),
        ] {
            write!(f, "{name:<20}{:>8}", Figure(value))?;
            if let Some([low, high]) = interval {
                write!(f, "  (95% interval {low:.2} to {high:.2})")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn states(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nlabel  precision  recall     as H     as E     as C")?;
        for (scores, [h, e, c]) in self.overall.states.iter().zip(self.overall.confusion) {
            let (precision, recall) = (Figure(scores.precision), Figure(scores.recall));
            let state = scores.state;
            writeln!(f, "{state:<5}{precision:>11}{recall:>8}{h:9}{e:9}{c:9}")?;
        }
        Ok(())
    }

    fn bins(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nbin         chains  residues      Q3  mean Q3  SOV'99")?;
        for bin in &self.per_bin {
            let Some(s) = &bin.scores else { continue };
            write!(f, "{:<11}{:7}{:10}", bin.name, s.chains, s.residues)?;
            writeln!(f, "{:8.2}{:9.2}{:8.2}", s.q3, s.mean_q3, s.sov99)?;
        }
        Ok(())
    }

    fn crossed(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(matrix) = &self.cross_bins else {
            return Ok(());
        };
        writeln!(f, "\nQ3 of each bin's members (rows) on each bin's chains")?;
        write!(f, "{:11}", "")?;
        (self.per_bin.iter()).try_for_each(|bin| write!(f, "{:>11}", bin.name))?;
        for (bin, row) in self.per_bin.iter().zip(matrix) {
            write!(f, "\n{:<11}", bin.name)?;
            (row.iter()).try_for_each(|&q3| write!(f, "{:>11}", Figure(q3)))?;
        }
        writeln!(f)
    }
}
