//! An evaluation as tables for a terminal.

use std::fmt::{self, Display, Formatter};

use protein::score::Summary;

use super::columns::Column;
use super::evaluation::Evaluation;

pub const UNKNOWN_OVERLAP: &str =
    "no training sequences are at hand; give their corpus with --training";

/// A score, or a dash where there is nothing to divide by.
struct Figure(Option<f64>);

impl Display for Figure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (width, decimals) = (f.width().unwrap_or(0), f.precision().unwrap_or(2));
        match self.0 {
            Some(value) => write!(f, "{value:width$.decimals$}"),
            None => write!(f, "{:>width$}", "-"),
        }
    }
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.headline(f)?;
        self.difference(f)?;
        self.overlap(f)?;
        self.states(f)?;
        let bins = self.per_bin.iter().filter(|bin| bin.scores.is_some());
        if !self.per_bin.is_empty() {
            self.table(f, "bin", 11, bins.map(|bin| (&*bin.name, &bin.scores)))?;
        }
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
        if !self.unscored.is_empty() {
            let count = self.unscored.len();
            writeln!(
                f,
                "{:<20}{count:>8}  (no prediction fits them)",
                "chains not scored"
            )?;
        }
        writeln!(f, "{:<20}{:>8}", "labelled residues", all.residues)?;
        let (q8, mcc) = (
            bounds.and_then(|b| b.q8),
            bounds.and_then(|b| b.disorder_mcc),
        );
        for (name, value, interval, decimals) in [
            ("Q3", Some(all.q3), bounds.map(|b| b.q3), 2),
            (
                "mean Q3 per chain",
                Some(all.mean_q3),
                bounds.map(|b| b.mean_q3),
                2,
            ),
            ("SOV'99", Some(all.sov99), bounds.map(|b| b.sov99), 2),
            ("Q8", all.q8, q8, 2),
            ("disorder MCC", all.disorder_mcc, mcc, 3),
            ("internal Q3", all.internal_q3, None, 2),
            ("boundary Q3", all.boundary_q3, None, 2),
            (
                "calibration error",
                self.calibration.as_ref().map(|own| own.ece),
                None,
                2,
            ),
            ("short helices", all.short_helices, None, 2),
        ] {
            let Some(value) = value else { continue };
            write!(f, "{name:<20}{value:8.decimals$}")?;
            if let Some([low, high]) = interval {
                write!(f, "  (95% interval {low:.decimals$} to {high:.decimals$})")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn difference(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(comparison) = &self.difference else {
            return Ok(());
        };
        let title = format!("on {} chains", comparison.chains);
        writeln!(f, "\n{title:<20}baseline  difference")?;
        for (name, baseline, difference, decimals) in comparison.rows() {
            write!(
                f,
                "{name:<20}{baseline:8.decimals$}{:+12.decimals$}",
                difference.value
            )?;
            if let Some((low, high)) = difference.low.zip(difference.high) {
                write!(
                    f,
                    "  (95% interval {low:+.decimals$} to {high:+.decimals$})"
                )?;
            }
            writeln!(f)?;
        }
        writeln!(f, "{}", comparison.verdict())?;
        (comparison.caveat()).map_or(Ok(()), |caveat| writeln!(f, "{caveat}"))
    }

    fn overlap(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(overlap) = &self.overlap else {
            return writeln!(f, "\noverlap with training   unknown ({UNKNOWN_OVERLAP})");
        };
        let mut rows = Vec::new();
        for (name, division) in overlap.divisions() {
            rows.push((name, &division.only));
            rows.extend((division.chains > 0).then_some(("  without them", &division.without)));
        }
        self.table(f, "overlap with training", 24, rows)?;
        match overlap.unchecked() {
            Some(reason) => writeln!(f, "{:<24}not checked ({reason})", "homologous"),
            None => Ok(()),
        }
    }

    /// A row for each group of chains, whose names take `width`.
    fn table<'a>(
        &self,
        f: &mut Formatter<'_>,
        title: &str,
        width: usize,
        rows: impl IntoIterator<Item = (&'a str, &'a Option<Summary>)>,
    ) -> fmt::Result {
        let columns = Column::all_of(&self.overall);
        let room = |column: &Column| column.name.len().max(6) + 2;
        write!(f, "\n{title:<width$} chains  residues")?;
        (columns.iter()).try_for_each(|column| write!(f, "{:>1$}", column.name, room(column)))?;
        for (name, scores) in rows {
            let chains = scores.as_ref().map_or(0, |scores| scores.chains);
            write!(f, "\n{name:<width$}{chains:7}")?;
            let Some(scores) = scores else { continue };
            write!(f, "{:10}", scores.residues)?;
            for column in &columns {
                let decimals = if column.is_percent { 2 } else { 3 };
                let figure = Figure((column.value)(scores));
                write!(f, "{figure:>0$.decimals$}", room(column))?;
            }
        }
        writeln!(f)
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
