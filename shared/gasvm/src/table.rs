//! Chains of known class, to train and cross-validate on.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use base::{Digest, Random};
use protein::text::Lines;
use protein::{Class, Error, State};
use serde::{Deserialize, Serialize};

use crate::samples::Samples;
use crate::settings::{MAX_FOLDS, MIN_FOLDS};
use crate::sheet;
use crate::{Result, Settings, Structure, features};

/// SCOPe at 95% identity has about a third as many.
const MAX_CHAINS: usize = 100_000;

/// In an order of its own, so that the file's does not matter.
pub struct Table {
    name: String,
    examples: Vec<Example>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Example {
    class: Class,
    states: Vec<State>,
    fold: Option<String>,
    id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableSummary {
    pub chains: usize,
    /// How many chains each has. A class with none is left out.
    pub classes: BTreeMap<Class, usize>,
    /// Of the classes and three-state strings.
    pub hash: Digest,
}

impl Table {
    /// `-` is stdin. `fold_column` names a column that gives each chain's fold.
    pub fn read(path: &Path, fold_column: Option<&str>) -> Result<Self> {
        Ok(Self::parse(Lines::open(path)?, fold_column)?)
    }

    pub fn parse(lines: Lines, fold_column: Option<&str>) -> protein::Result<Self> {
        let name = lines.name().to_owned();
        let sheet = sheet::read(lines)?;
        let (id, states) = (sheet.column(sheet::ID)?, sheet.require(sheet::STATES)?);
        let class = sheet.require(sheet::CLASS)?;
        let fold = fold_column.map(|name| sheet.require(&[name])).transpose()?;
        let (mut examples, mut seen) = (Vec::new(), HashMap::new());
        sheet.rows(|row| {
            let Structure { id, states } = Structure::parse(row.id(id), row.cell(states))?;
            let fault = |cause: String| Err(Error::new(cause).in_chain(&id));
            let class = row
                .text(class)
                .parse()
                .map_err(|e: Error| e.in_chain(&id))?;
            let fold = fold.map(|column| row.text(column));
            if fold.as_ref().is_some_and(String::is_empty) {
                return fault("the fold is missing".into());
            }
            // A copy in another fold would score its twin.
            if let Some(line) = seen.insert((id.clone(), states.clone()), row.line) {
                return fault(format!("it is on line {line} already"));
            }
            if examples.len() == MAX_CHAINS {
                return fault(format!("a table holds at most {MAX_CHAINS} chains"));
            }
            examples.push(Example {
                class,
                states,
                fold,
                id,
            });
            Ok(())
        })?;
        examples.sort();
        Ok(Self { name, examples })
    }

    /// Those that have chains, in the order that numbers the labels.
    pub fn classes(&self) -> Vec<Class> {
        self.by_class().map(|own| own[0].class).collect()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.examples.iter().map(|example| example.id.as_str())
    }

    pub(crate) fn summary(&self) -> TableSummary {
        let line = |example: &Example| {
            let letters = String::from_iter(example.states.iter().map(|state| state.letter()));
            format!("{}\t{letters}\n", example.class)
        };
        TableSummary {
            chains: self.examples.len(),
            classes: self
                .by_class()
                .map(|own| (own[0].class, own.len()))
                .collect(),
            hash: Digest::of(String::from_iter(self.examples.iter().map(line)).as_bytes()),
        }
    }

    /// Checks that a search is possible. The settings come back with the number of folds in use.
    pub(crate) fn samples(&self, settings: &Settings) -> Result<(Samples, Settings)> {
        settings.check()?;
        let refuse = |cause: String| Err(Error::new(cause).in_file(&self.name).into());
        match self.classes()[..] {
            [] => return refuse("the table has no chains".into()),
            [only] => return refuse(format!("every chain is {only}; two classes are needed")),
            _ => {}
        }
        let given = self.examples.iter().filter_map(|e| e.fold.as_ref());
        let given = Vec::from_iter(BTreeSet::from_iter(given));
        if given.len() > MAX_FOLDS {
            return refuse(format!(
                "it has {} folds; the limit is {MAX_FOLDS}",
                given.len()
            ));
        }

        let mut samples = Samples::default();
        let mut random = Random::new(settings.seed, b"folds");
        for own in self.by_class() {
            // Dealt like cards, so that every fold has its share of each class.
            let dealt = (samples.folds.len()..).map(|turn| turn % settings.folds);
            let mut dealt: Vec<usize> = dealt.take(own.len()).collect();
            random.shuffle(&mut dealt);
            let fold = |(example, dealt): (&Example, usize)| {
                let own = example.fold.as_ref();
                own.map_or(dealt, |own| given.partition_point(|other| *other < own)) as u8
            };
            let folds: Vec<u8> = own.iter().zip(dealt).map(fold).collect();
            let (class, spread) = (own[0].class, BTreeSet::from_iter(&folds).len());
            if spread < MIN_FOLDS {
                let unit = if given.is_empty() { "chains" } else { "folds" };
                return refuse(format!(
                    "a class needs {MIN_FOLDS} {unit} or more to be cross-validated, and {class} \
                     has {spread}; add chains of it, or leave it out"
                ));
            }
            samples.folds.extend(folds);
            samples
                .labels
                .extend(own.iter().map(|_| samples.classes as u8));
            samples
                .features
                .extend(own.iter().map(|e| features(&e.states)));
            samples.classes += 1;
        }
        let folds = BTreeSet::from_iter(&samples.folds).len();
        Ok((
            samples,
            Settings {
                folds,
                ..settings.clone()
            },
        ))
    }

    fn by_class(&self) -> impl Iterator<Item = &[Example]> {
        self.examples
            .chunk_by(|left, right| left.class == right.class)
    }
}
