//! Accuracy by cross-validation: nested, and by the paper's protocol.

use base::Monitor;
use protein::Class;
use rayon::prelude::*;
use serde::Serialize;

use crate::machine::Machine;
use crate::model::WHOLE_TABLE;
use crate::samples::Samples;
use crate::scores::mcnemar;
use crate::search::Tracker;
use crate::{Result, Scores, Search, Settings, Table, TableSummary};

/// Something about each of the three ways to predict a held-out fold.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Protocols<T> {
    /// Scaling, C, gamma and weights come from the other folds alone.
    pub nested: T,
    /// The same, with every weight 1.
    pub unweighted: T,
    /// They come from all folds, so the accuracy is the very fitness that the search raised.
    pub paper_protocol: T,
}

impl<T> Protocols<T> {
    fn map<U>(&self, of: impl Fn(&T) -> U) -> Protocols<U> {
        Protocols {
            nested: of(&self.nested),
            unweighted: of(&self.unweighted),
            paper_protocol: of(&self.paper_protocol),
        }
    }

    /// Each with its title and a few words on what it means.
    pub fn titled(&self) -> [(&'static str, &'static str, &T); 3] {
        [
            (
                "Nested",
                "the search never saw the fold that scores it",
                &self.nested,
            ),
            (
                "Unweighted SVM",
                "nested too, with every weight 1",
                &self.unweighted,
            ),
            (
                "Paper's protocol",
                "optimistic: the search raised this very figure",
                &self.paper_protocol,
            ),
        ]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Validation {
    /// In percent.
    #[serde(flatten)]
    pub accuracy: Protocols<f64>,
    pub scores: Protocols<Scores>,
    pub weights_effect: WeightsEffect,
    pub table: TableSummary,
    pub settings: Settings,
    /// The one of the paper's protocol, which is also that of training.
    pub search: Search,
    /// One for each fold.
    pub nested_searches: Vec<Search>,
    pub chains: Vec<ChainOutcome>,
}

/// The nested predictions against the unweighted ones, chain by chain.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WeightsEffect {
    /// Chains that are right only with the weights.
    pub gained: usize,
    pub lost: usize,
    /// Of McNemar's exact test.
    pub p_value: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ChainOutcome {
    pub id: String,
    pub class: Class,
    pub fold: u8,
    #[serde(flatten)]
    pub predicted: Protocols<Class>,
}

pub fn cross_validate(
    table: &Table,
    settings: &Settings,
    monitor: &dyn Monitor,
) -> Result<Validation> {
    let (samples, settings) = table.samples(settings)?;
    let tracker = Tracker::new(settings.folds + 1, &settings, monitor);
    let hold_out = |fold| hold_out(&samples, fold, &settings, &tracker);
    let folds = (0..settings.folds as u8).into_par_iter().map(hold_out);
    let (search, folds) = rayon::join(
        || Search::run(&samples, &settings, WHOLE_TABLE, &tracker),
        || folds.collect::<Result<Vec<_>>>(),
    );
    let (search, folds) = (search?, folds?);

    let in_table_order = |of: fn(&Fold) -> &[u8]| -> Vec<u8> {
        let mut each: Vec<_> = folds.iter().map(|fold| of(fold).iter()).collect();
        let next = |&fold: &u8| each[usize::from(fold)].next().copied();
        samples.folds.iter().filter_map(next).collect()
    };
    let predicted = Protocols {
        nested: in_table_order(|fold| &fold.weighted),
        unweighted: in_table_order(|fold| &fold.unweighted),
        paper_protocol: samples.cross_validate(&search.evolution.weights, &search.params())?,
    };
    let classes = table.classes();
    let scores = predicted.map(|predicted| Scores::of(&classes, &samples.labels, predicted));
    let outcome = |(row, id): (usize, &str)| ChainOutcome {
        id: id.into(),
        class: classes[usize::from(samples.labels[row])],
        fold: samples.folds[row],
        predicted: predicted.map(|labels| classes[usize::from(labels[row])]),
    };
    let chains: Vec<_> = table.ids().enumerate().map(outcome).collect();
    Ok(Validation {
        accuracy: scores.map(|scores| scores.accuracy),
        scores,
        weights_effect: WeightsEffect::on(&chains),
        table: table.summary(),
        settings,
        search,
        nested_searches: folds.into_iter().map(|fold| fold.search).collect(),
        chains,
    })
}

/// What the other folds found, and say of one fold's chains.
struct Fold {
    search: Search,
    weighted: Vec<u8>,
    unweighted: Vec<u8>,
}

fn hold_out(all: &Samples, fold: u8, settings: &Settings, tracker: &Tracker) -> Result<Fold> {
    let [others, held_out] = all.split(fold);
    let predict = |search: &Search| {
        let machine = Machine::train(&others, &search.evolution.weights, &search.params())?;
        machine.predict(&held_out.features)
    };
    let search = Search::run(&others, settings, &format!("fold {fold}"), tracker)?;
    Ok(Fold {
        weighted: predict(&search)?,
        unweighted: predict(&Search::unweighted(&others, settings)?)?,
        search,
    })
}

impl WeightsEffect {
    fn on(chains: &[ChainOutcome]) -> Self {
        let right = |chain: &ChainOutcome| {
            [chain.predicted.nested, chain.predicted.unweighted].map(|class| class == chain.class)
        };
        let count = |case| chains.iter().filter(|chain| right(chain) == case).count();
        let (gained, lost) = (count([true, false]), count([false, true]));
        Self {
            gained,
            lost,
            p_value: mcnemar(gained, lost),
        }
    }
}
