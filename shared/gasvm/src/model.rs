//! A trained class model and its file, which `docs/structural-class.md` lays out.

use std::path::Path;

use base::Digest;
use base::Monitor;
use base::container::{Container, Format, Section, Writer};
use base::output::Output;
use protein::{Assignment, Class, Prediction, State};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use svm::{Classifier, Rows};

use crate::machine::Machine;
use crate::samples::Scaling;
use crate::search::Tracker;
use crate::{FEATURES, Result, Search, Settings, Table, TableSummary, features};

const FORMAT: Format = Format {
    magic: *b"PSRSMCL\n",
    version: 1,
    name: "class model",
};

/// Names the random numbers of a search on all of a table's chains.
pub(crate) const WHOLE_TABLE: &str = "all folds";

/// What a model was trained on and how, and what the search found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub table: TableSummary,
    pub settings: Settings,
    pub search: Search,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    #[serde(rename = "outline")]
    training: Training,
    scaling: Scaling,
    rows: Section,
    classifier: Section,
}

#[derive(Debug, Serialize)]
pub struct Description<'a> {
    pub format_version: u32,
    pub checksum: Digest,
    pub support_vectors: usize,
    pub gap: f64,
    #[serde(flatten)]
    pub training: &'a Training,
}

pub struct Model {
    training: Training,
    machine: Machine,
    checksum: Digest,
}

impl Model {
    /// Searches, trains on the whole table and writes the file.
    pub fn train(
        table: &Table,
        settings: &Settings,
        output: &Output,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let (samples, settings) = table.samples(settings)?;
        let tracker = Tracker::new(1, &settings, monitor);
        let search = Search::run(&samples, &settings, WHOLE_TABLE, &tracker)?;
        let machine = Machine::train(&samples, &search.evolution.weights, &search.params())?;

        let mut file = Writer::new(output.create()?, &FORMAT)?;
        let rows: Vec<u8> = machine.rows.iter().flat_map(|v| v.to_le_bytes()).collect();
        let manifest = Manifest {
            training: Training {
                table: table.summary(),
                settings,
                search,
            },
            scaling: machine.scaling.clone(),
            rows: file.add(&rows)?,
            classifier: file.add(&machine.classifier.to_bytes())?,
        };
        Ok(Self {
            checksum: file.finish(&manifest)?,
            training: manifest.training,
            machine,
        })
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Container::read(path, &FORMAT)?)
    }

    /// From bytes that are part of the program. `name` stands for them in errors.
    pub fn built_in(name: &str, bytes: &'static [u8]) -> Result<Self> {
        Self::new(Container::verify(name.as_ref(), bytes.into(), &FORMAT)?)
    }

    fn new(file: Container) -> Result<Self> {
        let manifest: Manifest = file.manifest()?;
        let classifier = Classifier::from_bytes(&file.section(manifest.classifier)?);
        let classifier = classifier.map_err(|error| file.malformed(error))?;
        let rows = file.section(manifest.rows)?;
        let rows = rows.as_chunks().0.iter().copied().map(f32::from_le_bytes);
        let rows: Vec<f32> = rows.collect();
        let classes = manifest.training.table.classes.len();
        let samples = Rows::real(&rows, FEATURES).map_err(|error| file.malformed(error))?;
        if samples.len() != classifier.samples()
            || classifier.pairs().len() != (classes * classes - classes) / 2
        {
            return Err(file.malformed("its classifier is of another table").into());
        }
        Ok(Self {
            machine: Machine {
                classes,
                scaling: manifest.scaling,
                weights: manifest.training.search.evolution.weights,
                rows,
                classifier,
            },
            training: manifest.training,
            checksum: file.checksum(),
        })
    }

    /// Whether the file says that it is a class model.
    pub fn is_at(path: &Path) -> bool {
        FORMAT.is_at(path)
    }

    pub fn checksum(&self) -> Digest {
        self.checksum
    }

    pub fn describe(&self) -> Description<'_> {
        Description {
            format_version: FORMAT.version,
            checksum: self.checksum,
            support_vectors: self.machine.classifier.support_vectors(),
            gap: self.machine.classifier.gap(),
            training: &self.training,
        }
    }

    /// A class for each string of states.
    pub fn assign(&self, strings: &[&[State]]) -> Result<Vec<Assignment>> {
        let all = strings.par_iter().with_min_len(64);
        let all: Vec<_> = all.map(|states| features(states)).collect();
        let classes: Vec<Class> = self.training.table.classes.keys().copied().collect();
        let assign = |(states, label): (&&[State], u8)| {
            let is_folded = states.iter().any(|&state| state != State::Coil);
            Assignment(is_folded.then(|| classes[usize::from(label)]))
        };
        Ok(strings
            .iter()
            .zip(self.machine.predict(&all)?)
            .map(assign)
            .collect())
    }

    /// Gives each prediction the class of its states.
    pub fn annotate(&self, predictions: &mut [Prediction]) -> Result<()> {
        let strings: Vec<_> = predictions.iter().map(Prediction::states).collect();
        let classes = self.assign(&strings)?;
        for (prediction, class) in predictions.iter_mut().zip(classes) {
            prediction.set_class(class);
        }
        Ok(())
    }
}
