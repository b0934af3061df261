//! Fitting the second stage while a model is assembled.

use base::Monitor;
use mlp::{Adam, Network};
use rayon::prelude::*;

use super::{Layout, Stage, held_out, inputs::Inputs};
use crate::{
    Error, Outline, Random,
    table::{Entry, UNLABELLED},
    vote::{Ensemble, Span},
};

/// Residues in a step of Adam, and its first rate, which falls evenly to zero.
const BATCH: usize = 256;
const RATE: f32 = 0.004;
/// The examples at which that rate is halved. From a few chains the networks would learn mostly
/// those chains' quirks, which the penalty alone does not prevent.
const FEW: f32 = 5000.0;

/// Chains voted on between reports of progress.
const CHAINS_AT_ONCE: usize = 32;

/// Collects each bin's votes on held-out chains, then fits the networks to them.
pub(crate) struct Fitting<'a> {
    outline: &'a Outline,
    layout: Layout,
    /// For each bin, the chains that it has yet to vote on.
    waiting: Vec<Vec<Entry>>,
    chains: usize,
    inputs: Vec<Inputs>,
    examples: Vec<Example>,
}

#[derive(Clone, Copy)]
struct Example {
    chain: usize,
    residue: usize,
    state: u8,
}

impl<'a> Fitting<'a> {
    /// `None` if the recipe has no second stage; only otherwise does it ask for each bin's `chains`.
    pub fn start<E>(
        outline: &'a Outline,
        chains: impl FnMut(usize) -> Result<Vec<Entry>, E>,
    ) -> Result<Option<Self>, E> {
        let Some(layout) = Layout::of(&outline.recipe) else {
            return Ok(None);
        };
        let chains = (0..outline.bins.len())
            .map(chains)
            .collect::<Result<_, _>>()?;
        let waiting = held_out::choose(outline, chains, layout.settings.residues);
        Ok(Some(Self {
            outline,
            layout,
            chains: waiting.iter().map(Vec::len).sum(),
            waiting,
            inputs: Vec::new(),
            examples: Vec::new(),
        }))
    }

    /// Voting is nearly all of the work, so it is what `monitor` hears of.
    pub fn vote(
        &mut self,
        bin: usize,
        ensemble: &Ensemble,
        monitor: &dyn Monitor,
    ) -> Result<(), Error> {
        for chains in std::mem::take(&mut self.waiting[bin]).chunks(CHAINS_AT_ONCE) {
            let spans: Vec<_> = (chains.iter())
                .map(|chain| Span {
                    values: &chain.values,
                    residues: 0..chain.labels.len(),
                })
                .collect();
            let mut votes = ensemble.vote(&self.outline.subspaces, &spans, monitor)?;
            for entry in chains {
                let chain = self.inputs.len();
                let own: Vec<_> = votes.drain(..entry.labels.len()).collect();
                (self.inputs).push(Inputs::new(&self.layout, &entry.values, &own));
                let labels = entry.labels.iter().copied().enumerate();
                let labelled = labels.filter(|&(_, state)| state != UNLABELLED);
                self.examples
                    .extend(labelled.map(|(residue, state)| Example {
                        chain,
                        residue,
                        state,
                    }));
            }
            monitor.progress(self.inputs.len() as f64 / self.chains as f64);
        }
        Ok(())
    }

    pub fn finish(self, monitor: &dyn Monitor) -> Result<Stage, Error> {
        let networks = (0..self.layout.settings.networks).into_par_iter();
        let networks = networks.map(|number| self.fit(number, monitor));
        Ok(Stage {
            layout: self.layout,
            networks: networks.collect::<Result<_, _>>()?,
        })
    }

    fn fit(&self, number: usize, monitor: &dyn Monitor) -> Result<Network, Error> {
        let settings = self.layout.settings;
        let mut random = Random::new(self.outline.seed, format!("network {number}").as_bytes());
        let network = Network::new(self.layout.shape(), &mut || random.signed());
        // The penalty is weighed against the summed loss, so with few examples the stage stays
        // close to the members' own probabilities.
        let mut examples = self.examples.clone();
        let mut adam = Adam::new(network, (settings.penalty / examples.len() as f64) as f32);

        let rate = RATE / (1.0 + FEW / examples.len() as f32);
        let steps = settings.epochs * examples.len().div_ceil(BATCH);
        let (mut left, mut rows) = (steps, Vec::new());
        for _ in 0..settings.epochs {
            random.shuffle(&mut examples);
            for batch in examples.chunks(BATCH) {
                if monitor.cancelled() {
                    return Err(Error::Cancelled);
                }
                rows.clear();
                (batch.iter()).for_each(|e| self.inputs[e.chain].append(e.residue, &mut rows));
                let states: Vec<u8> = batch.iter().map(|example| example.state).collect();
                adam.step(&rows, &states, rate * left as f32 / steps as f32);
                left -= 1;
            }
        }
        Ok(adam.finish())
    }
}
