//! One member and its rows, in LIBSVM's text formats. Classes 0, 1 and 2 are H, E and C.

use std::io::Write;

use protein::Chain;
use serde_json::json;

use crate::{Error, Member, Model, Table, Target, table::Entry};

pub struct Export<'a> {
    model: &'a Model,
    table: &'a Table,
    features: &'a [usize],
    member: &'a Member,
}

impl Model {
    /// `index` counts from 0 through `members`; `None` past their end.
    pub fn export(&self, index: usize) -> Result<Option<Export<'_>>, Error> {
        let Some(summary) = self.members().into_iter().nth(index) else {
            return Ok(None);
        };
        let ensemble = self.targets[0].ensemble(&self.file, summary.bin)?;
        Ok(Some(Export {
            model: self,
            table: &ensemble.table,
            features: summary.features,
            member: &ensemble.members[summary.subspace],
        }))
    }
}

impl Export<'_> {
    /// What `svm-train` needs to solve the same problem, and what it should find.
    pub fn summary(&self) -> serde_json::Value {
        let pairs = self.member.pairs().iter().map(|pair| {
            json!({"classes": pair.classes(), "objective": pair.objective(), "rho": pair.rho()})
        });
        json!({
            "svm": self.model.outline().recipe.svm,
            "samples": self.member.samples(),
            "support_vectors": self.member.support_vectors(),
            "pairs": pairs.collect::<Vec<_>>(),
        })
    }

    pub fn write_model(&self, out: impl Write) -> Result<(), Error> {
        let rows = self.table.rows(self.features)?;
        Ok(self.member.write_libsvm(&rows, self.table.labels(), out)?)
    }

    pub fn write_training_rows(&self, out: impl Write) -> Result<(), Error> {
        self.write_rows(self.table, out)
    }

    /// A row for each labelled residue of `chains`, in order, whatever their bins.
    pub fn write_test_rows(&self, chains: &[Chain], out: impl Write) -> Result<(), Error> {
        let inputs = chains.iter().map(|chain| self.model.input(chain));
        let values = (self.model.encoder).encode(&inputs.collect::<Result<Vec<_>, _>>()?, &())?;
        let entries = chains.iter().zip(values).map(|(chain, values)| {
            Ok::<_, Error>(Entry {
                values: values.into(),
                labels: chain
                    .require_labels()
                    .map(|_| Target::Three.labels(chain))?,
                withheld: false,
            })
        });
        let (channels, window) = self.table.shape();
        let table = Table::new(channels, window, entries.collect::<Result<_, _>>()?)?;
        self.write_rows(&table, out)
    }

    fn write_rows(&self, table: &Table, out: impl Write) -> Result<(), Error> {
        let rows = table.rows(self.features)?;
        Ok(svm::write_libsvm_rows(&rows, table.labels(), out)?)
    }
}
