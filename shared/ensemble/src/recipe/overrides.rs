//! Changes to a recipe from the command line.

use std::str::FromStr;

use serde::Deserialize;

use super::{Partition, Recipe};
use crate::Error;

/// `None` keeps the recipe's value.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overrides {
    pub window: Option<usize>,
    pub members: Option<usize>,
    pub features: Option<usize>,
    pub bins: Option<Bounds>,
    pub partition: Option<Partition>,
    pub c: Option<f64>,
    pub gamma: Option<f64>,
    pub tolerance: Option<f64>,
    pub second_stage: Option<bool>,
}

impl Recipe {
    /// Applies the overrides and validates the result.
    pub fn with(mut self, flags: &Overrides) -> Result<Self, Error> {
        self.window = flags.window.unwrap_or(self.window);
        self.members = flags.members.unwrap_or(self.members);
        self.features = flags.features.unwrap_or(self.features);
        self.bins = flags.bins.clone().map_or(self.bins, |bounds| bounds.0);
        self.partition = flags.partition.unwrap_or(self.partition);
        self.svm.c = flags.c.unwrap_or(self.svm.c);
        self.svm.gamma = flags.gamma.unwrap_or(self.svm.gamma);
        self.svm.tolerance = flags.tolerance.unwrap_or(self.svm.tolerance);
        if let Some(wanted) = flags.second_stage {
            self.second_stage = wanted.then(|| self.second_stage.unwrap_or_default());
        }
        self.validate().map_err(|fault| Error::Recipe {
            origin: "the recipe, with the flags given".into(),
            cause: fault.to_string(),
        })?;
        Ok(self)
    }
}

/// The value of `--bins`: `100,200,300` or `none`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Bounds(pub Vec<usize>);

impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(Vec::new()));
        }
        let bounds: Result<_, _> = text.split(',').map(|bound| bound.trim().parse()).collect();
        (bounds.map(Self)).map_err(|_| "expected chain lengths such as 100,200,300, or none".into())
    }
}

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "length" => Ok(Self::Length),
            "random" => Ok(Self::Random),
            _ => Err("expected length or random".into()),
        }
    }
}
