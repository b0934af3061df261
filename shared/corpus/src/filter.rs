//! `corpus filter`: drops chains by length, completeness, experiment, likeness to a test set, and redundancy.

use std::cmp::Reverse;
use std::collections::HashMap;

use protein::{Chain, Date, Error, Experiment, Result};

use crate::Mmseqs;
use crate::overlap::{related_pairs, sequences};

#[derive(Debug, Default)]
pub struct Filter {
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    /// Keep only chains with both labels and a profile.
    pub complete: bool,
    pub labelled: bool,
    /// Each is a part of the wwPDB's name for a method, such as `x-ray` or `nmr`, or else `em`.
    pub methods: Vec<String>,
    pub max_resolution: Option<f64>,
    /// Of the release, or else the deposition: the first date that is kept, and the first that is not.
    pub since: Option<Date>,
    pub before: Option<Date>,
    /// Keep one chain of each sequence.
    pub unique: bool,
    /// Keep no two chains that are more identical than this, in percent, over half of the shorter.
    pub max_identity: Option<f64>,
    /// Keep no chain that is identical, nearly identical or homologous to one of these.
    pub against: Vec<Chain>,
}

#[derive(Debug, Default)]
pub struct Filtered {
    pub kept: Vec<Chain>,
    /// Each dropped chain's rule and reason.
    pub dropped: Vec<(&'static str, Error)>,
}

impl Filter {
    /// MMseqs2, if these rules need it.
    pub fn tool(&self) -> Result<Option<Mmseqs>> {
        (self.max_identity.is_some() || !self.against.is_empty())
            .then(Mmseqs::find)
            .transpose()
    }

    pub fn apply(&self, chains: Vec<Chain>) -> Result<Filtered> {
        let mmseqs = self.tool()?;
        let mut filtered = Filtered {
            kept: chains,
            dropped: Vec::new(),
        };
        let lengths = self.min_length.unwrap_or(0)..=self.max_length.unwrap_or(usize::MAX);
        filtered.drop_each("length", |chain| {
            (!lengths.contains(&chain.len())).then(|| format!("has {} residues", chain.len()))
        });
        if self.complete {
            filtered.drop_each("incomplete", |chain| match labelled(chain) {
                0 => Some("has no labels".to_owned()),
                _ => chain.pssm().is_none().then(|| "has no profile".to_owned()),
            });
        }
        if self.labelled {
            filtered.drop_each("unlabelled", |chain| {
                (labelled(chain) == 0).then(|| "has no labels".into())
            });
        }
        self.by_experiment(&mut filtered)?;
        if self.unique || self.max_identity.is_some() {
            filtered.drop("redundant", repeated(&filtered.kept));
        }
        // E-values fall as the set shrinks, so each search is repeated until it finds nothing.
        if let Some(mmseqs) = &mmseqs {
            if let Some(limit) = self.max_identity {
                while filtered.drop("redundant", too_identical(&filtered.kept, limit, mmseqs)?) {}
            }
            while filtered.drop(
                "like a test chain",
                self.like_test_chains(&filtered.kept, mmseqs)?,
            ) {}
        }
        Ok(filtered)
    }

    /// A chain whose record does not tell is dropped under a rule of its own.
    fn by_experiment(&self, filtered: &mut Filtered) -> Result<()> {
        if !self.methods.is_empty() {
            let is_wanted = |method: &String| self.methods.iter().any(|own| names(own, method));
            filtered.select(["no method", "method"], |own| own.method, is_wanted)?;
        }
        if let Some(most) = self.max_resolution {
            let rules = ["no resolution", "resolution"];
            filtered.select(rules, |own| own.resolution, |&own| own <= most)?;
        }
        if self.since.or(self.before).is_some() {
            let is_wanted =
                |&own: &Date| self.since <= Some(own) && self.before.is_none_or(|end| own < end);
            filtered.select(["no date", "date"], |own| own.date(), is_wanted)?;
        }
        Ok(())
    }

    fn like_test_chains(&self, chains: &[Chain], mmseqs: &Mmseqs) -> Result<Vec<Option<String>>> {
        let mut reasons = vec![None; chains.len()];
        for (test, chain) in related_pairs(&sequences(&self.against), &sequences(chains), mmseqs)? {
            reasons[chain].get_or_insert_with(|| {
                format!("is related to test chain {}", self.against[test].id())
            });
        }
        Ok(reasons)
    }
}

/// Whether a user's word stands for this method.
fn names(word: &str, method: &str) -> bool {
    let plain = |text: &str| {
        text.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    match &*plain(word) {
        "em" | "cryoem" => plain(method).contains("electronmicroscopy"),
        word => plain(method).contains(word),
    }
}

impl Filtered {
    fn select<T: std::fmt::Display>(
        &mut self,
        [unknown, rule]: [&'static str; 2],
        field: impl Fn(Experiment) -> Option<T>,
        is_wanted: impl Fn(&T) -> bool,
    ) -> Result<()> {
        (self.kept.iter()).try_for_each(|chain| chain.experiment().map(drop))?;
        let value = |chain: &Chain| field(chain.experiment().ok()?);
        self.drop_each(unknown, |chain| {
            value(chain).is_none().then(|| format!("has {unknown}"))
        });
        self.drop_each(rule, |chain| {
            let unwanted = value(chain).filter(|own| !is_wanted(own));
            unwanted.map(|own| format!("has the {rule} {own}"))
        });
        Ok(())
    }

    fn drop_each(&mut self, rule: &'static str, reason: impl Fn(&Chain) -> Option<String>) {
        self.drop(rule, self.kept.iter().map(reason).collect());
    }

    /// Drops each chain that has a reason, and tells whether there was one.
    fn drop(&mut self, rule: &'static str, reasons: Vec<Option<String>>) -> bool {
        let (before, mut reasons) = (self.kept.len(), reasons.into_iter());
        self.kept.retain(|chain| {
            let reason = reasons.next().flatten();
            self.dropped
                .extend(reason.as_ref().map(|reason| (rule, chain.error(reason))));
            reason.is_none()
        });
        self.kept.len() < before
    }
}

fn labelled(chain: &Chain) -> usize {
    chain
        .labels()
        .map_or(0, |labels| labels.counts().iter().sum())
}

/// Of redundant chains, the one with the most labels stays, then one with a profile, then the first.
fn best_first(chains: &[Chain]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..chains.len()).collect();
    order.sort_by_cached_key(|&index| {
        (
            Reverse(labelled(&chains[index])),
            chains[index].pssm().is_none(),
        )
    });
    order
}

fn repeated(chains: &[Chain]) -> Vec<Option<String>> {
    let (mut reasons, mut first) = (vec![None; chains.len()], HashMap::new());
    for index in best_first(chains) {
        let kept = *first.entry(chains[index].seq()).or_insert(index);
        reasons[index] =
            (kept != index).then(|| format!("has the sequence of {}", chains[kept].id()));
    }
    reasons
}

fn too_identical(chains: &[Chain], limit: f64, mmseqs: &Mmseqs) -> Result<Vec<Option<String>>> {
    let all = sequences(chains);
    let mut neighbours = vec![Vec::new(); chains.len()];
    for hit in mmseqs.search(&all, &all)? {
        let shorter = all[hit.query].len().min(all[hit.target].len());
        if hit.query != hit.target && hit.identity > limit && 2 * hit.columns >= shorter {
            neighbours[hit.query].push((hit.target, hit.identity));
            neighbours[hit.target].push((hit.query, hit.identity));
        }
    }
    let mut reasons = vec![None; chains.len()];
    for index in best_first(chains) {
        if reasons[index].is_none() {
            for &(other, identity) in &neighbours[index] {
                reasons[other].get_or_insert_with(|| {
                    format!("is {identity:.0}% identical to {}", chains[index].id())
                });
            }
        }
    }
    Ok(reasons)
}
