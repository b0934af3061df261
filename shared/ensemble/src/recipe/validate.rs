//! The limits of each key of a recipe.

use std::{fmt::Debug, ops::RangeInclusive};

use super::Recipe;
use crate::Target;
use crate::channels::Channels;

#[derive(Debug, thiserror::Error)]
#[error("`{key}` must be {rule}, not {found}")]
pub(crate) struct Fault {
    /// With a dot after its table, if it has one.
    pub key: &'static str,
    rule: String,
    found: String,
}

impl Recipe {
    pub(crate) fn validate(&self) -> Result<(), Fault> {
        self.channels.validate()?;
        window("window", self.window)?;
        within("members", self.members, 1..=1000)?;
        let (centre, all) = (self.channels.count(), self.channels.count() * self.window);
        let fits = (centre..=all).contains(&self.features);
        let rule = format!("from {centre} (one residue) to {all} (the whole window)");
        require("features", self.features, fits, &rule)?;
        let rising = self.bins.first() != Some(&0) && self.bins.is_sorted_by(|a, b| a < b);
        require("bins", &self.bins, rising, "rising lengths above 0")?;
        let bounds = self.bins.len();
        require("bins", bounds, bounds < 100, "fewer than 100 lengths")?;
        within(
            "samples",
            self.samples.unwrap_or(100),
            100..=u32::MAX as usize,
        )?;
        let sound = self.all_targets().is_sorted_by(|a, b| a < b);
        let names = Vec::from_iter(self.targets.iter().map(|target| target.name()));
        require(
            "targets",
            names,
            sound,
            r#"[], ["ss8"], ["disorder"] or ["ss8", "disorder"]"#,
        )?;
        // Its classes are too unequal for a slope to give true probabilities.
        let calibrated = self.second_stage.is_some() || !self.targets.contains(&Target::Disorder);
        require(
            "second_stage",
            format_args!("off"),
            calibrated,
            "on to predict disorder",
        )?;
        within("shortest_helix", self.shortest_helix.unwrap_or(1), 1..=10)?;
        within("ss8_weight", self.ss8_weight.unwrap_or(0.0), 0.0..=10.0)?;
        within("svm.c", self.svm.c, 1e-6..=1e9)?;
        within("svm.gamma", self.svm.gamma, 1e-6..=1e3)?;
        within("svm.tolerance", self.svm.tolerance, 1e-8..=1.0)?;
        within("probabilities.slope", self.probabilities.slope, 0.01..=20.0)?;
        if let Some(stage) = &self.second_stage {
            within("second_stage.residues", stage.residues, 1..=2_000_000)?;
            within("second_stage.held_out", stage.held_out, 0.001..=0.5)?;
            window("second_stage.window", stage.window)?;
            window("second_stage.channel_window", stage.channel_window)?;
            within("second_stage.networks", stage.networks, 1..=32)?;
            within("second_stage.hidden", stage.hidden, 1..=1024)?;
            within("second_stage.epochs", stage.epochs, 1..=1000)?;
            within("second_stage.penalty", stage.penalty, 0.0..=1e6)?;
            let penalty = stage.disorder_penalty.unwrap_or(0.0);
            within("second_stage.disorder_penalty", penalty, 0.0..=1e6)?;
        }
        Ok(())
    }
}

impl Channels {
    fn validate(&self) -> Result<(), Fault> {
        match self {
            Self::Pssm { score_scale } => {
                within("channels.score_scale", *score_scale, 0.001..=100.0)?;
            }
            Self::Profile(_) | Self::Embeddings(_) => {}
            Self::Esm(settings) => {
                let (model, layers) = (&settings.model, &settings.layers);
                let rule = "a name on the Hugging Face hub (PSRSM_WEIGHTS gives a folder)";
                require("channels.model", model, esm::is_model_name(model), rule)?;
                let revision = settings.revision.as_deref();
                let rule = "a commit's 40 hexadecimal digits";
                require(
                    "channels.revision",
                    revision.unwrap_or_default(),
                    revision.is_none_or(esm::is_revision),
                    rule,
                )?;
                let rising = layers.first() > Some(&0) && layers.is_sorted_by(|a, b| a < b);
                require("channels.layers", layers, rising, "rising numbers above 0")?;
            }
        }
        let Some(settings) = self.projection() else {
            return Ok(());
        };
        within("channels.count", settings.count, 1..=128)?;
        within("channels.networks", settings.networks, 1..=16)?;
        within("channels.hidden", settings.hidden, 1..=4096)?;
        within("channels.dropout", settings.dropout, 0.0..=0.9)?;
        within("channels.epochs", settings.epochs, 1..=1000)?;
        let (dilations, bits) = (&settings.dilations, settings.weight_bits);
        let sound = dilations.len() <= 32 && dilations.iter().all(|own| (1..=1000).contains(own));
        let rule = "up to 32 numbers from 1 to 1000";
        require("channels.dilations", dilations, sound, rule)?;
        require(
            "channels.weight_bits",
            bits,
            [8, 16, 32].contains(&bits),
            "8, 16 or 32",
        )
    }
}

fn window(key: &'static str, residues: usize) -> Result<(), Fault> {
    within(key, residues, 1..=101)?;
    require(key, residues, residues % 2 == 1, "odd")
}

fn within<T>(key: &'static str, value: T, range: RangeInclusive<T>) -> Result<(), Fault>
where
    T: Debug + PartialOrd,
{
    let rule = format!("from {:?} to {:?}", range.start(), range.end());
    require(key, &value, range.contains(&value), &rule)
}

fn require(key: &'static str, value: impl Debug, holds: bool, rule: &str) -> Result<(), Fault> {
    holds.then_some(()).ok_or_else(|| Fault {
        key,
        rule: rule.into(),
        found: format!("{value:?}"),
    })
}
