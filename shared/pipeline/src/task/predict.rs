//! Predicting some chains.

use std::sync::Arc;

use anyhow::{Result, ensure};
use base::{Digest, Inputs, Monitor};
use ensemble::{Input, Model};
use protein::Prediction;
use serde::{Deserialize, Serialize};

/// Its result is the chains' predictions, in postcard's format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PredictTask {
    pub model: Digest,
    /// Of the model's language model.
    pub weights: Option<Digest>,
    /// An [`Input`] for each, in the same format.
    pub chains: Digest,
    /// The process that made the task need not decode the model again.
    #[serde(skip)]
    pub opened: Option<Arc<Model>>,
}

impl PredictTask {
    /// Another release may lay out the result otherwise.
    pub fn key(&self) -> Digest {
        Digest::of_value(&("prediction", env!("CARGO_PKG_VERSION"), self))
    }

    pub fn run(&self, inputs: Inputs, monitor: &dyn Monitor) -> Result<Vec<u8>> {
        let model = self.opened.clone().map_or_else(|| self.open(inputs), Ok)?;
        Ok(postcard::to_stdvec(
            &model.predict(&self.chains(inputs)?, monitor)?,
        )?)
    }

    pub fn check(&self, inputs: Inputs, result: &[u8]) -> Result<()> {
        let (chains, predictions) = (self.chains(inputs)?, Self::predictions(result)?);
        let fits = |(chain, own): (&Input, &Prediction)| own.fits(chain.sequence.len());
        ensure!(
            chains.len() == predictions.len() && chains.iter().zip(&predictions).all(fits),
            "they are not the predictions of its chains"
        );
        Ok(())
    }

    pub fn predictions(result: &[u8]) -> Result<Vec<Prediction>> {
        Ok(postcard::from_bytes(result)?)
    }

    fn chains(&self, inputs: Inputs) -> Result<Vec<Input>> {
        Ok(postcard::from_bytes(&inputs(self.chains)?)?)
    }

    fn open(&self, inputs: Inputs) -> Result<Arc<Model>> {
        let model = Model::from_bytes("the coordinator's model", inputs(self.model)?)?;
        if let Some(key) = self.weights {
            model.take_weights(esm::Weights::from_bytes(inputs(key)?)?);
        }
        Ok(model.into())
    }
}
