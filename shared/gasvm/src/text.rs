//! Models and cross-validations as text for a terminal.

use std::fmt::{self, Display, Formatter};

use crate::validation::WeightsEffect;
use crate::{Description, FEATURE_NAMES, Scores, Search, TableSummary, Validation};

impl Display for TableSummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let classes = self
            .classes
            .iter()
            .map(|(class, count)| format!("{count} {class}"));
        write!(
            f,
            "{} chains: {}",
            self.chains,
            Vec::from_iter(classes).join(", ")
        )
    }
}

impl Display for Search {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (generations, scored) = (self.evolution.generations.len(), self.evolution.evaluations);
        write!(f, "C {}, gamma {}, ", self.c, self.gamma)?;
        write!(
            f,
            "{scored} chromosome(s) scored by generation {generations}"
        )
    }
}

impl Display for Description<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (training, found) = (self.training, &self.training.search.evolution);
        writeln!(f, "format    {} (class model)", self.format_version)?;
        writeln!(f, "checksum  {}", self.checksum)?;
        writeln!(f, "table     {}", training.table)?;
        writeln!(f, "seed      {}", training.settings.seed)?;
        writeln!(f, "search    {}", training.search)?;
        let caution = "optimistic; `psrsm class cv` estimates the accuracy on new chains";
        writeln!(f, "fitness   {:.2}% ({caution})\n", found.fitness)?;
        writeln!(f, "{:<24}weight", "feature")?;
        for (p, (name, weight)) in (1..).zip(FEATURE_NAMES.iter().zip(found.weights)) {
            writeln!(f, "p{p:<3}{name:<20}{weight:6.3}")?;
        }
        Ok(())
    }
}

impl Display for WeightsEffect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verdict = match (self.p_value < 0.05, self.gained > self.lost) {
            (false, _) => "make no clear difference",
            (true, true) => "help",
            (true, false) => "do harm",
        };
        let (gained, lost, p) = (self.gained, self.lost, self.p_value);
        write!(
            f,
            "The weights {verdict}: they gain {gained} chains and lose {lost} "
        )?;
        write!(f, "(McNemar's p = {p:.3}).")
    }
}

impl Display for Validation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (folds, seed) = (self.settings.folds, self.settings.seed);
        writeln!(f, "{}; {folds} folds, seed {seed}\n", self.table)?;
        writeln!(f, "{:18}accuracy    MCC", "")?;
        for (title, meaning, Scores { accuracy, mcc, .. }) in self.scores.titled() {
            writeln!(f, "{title:<18}{accuracy:8.2}{mcc:7.3}  {meaning}")?;
        }
        writeln!(f, "\n{}", self.weights_effect)?;
        for (title, _, scores) in self.scores.titled() {
            write!(f, "\n{title:<18}accuracy    MCC")?;
            for own in &scores.classes {
                write!(f, "{:>15}", format!("as {}", own.class))?;
            }
            for (own, row) in scores.classes.iter().zip(&scores.confusion) {
                write!(
                    f,
                    "\n  {:<16}{:8.2}{:7.3}",
                    own.class, own.accuracy, own.mcc
                )?;
                row.iter().try_for_each(|count| write!(f, "{count:15}"))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
