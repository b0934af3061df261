//! Fitting the second stage to the members' votes on chains that they never saw.

use base::{Monitor, Random, progress::Part};
use mlp::corrector::Fitting;
use rayon::prelude::*;
use simd::Isa;

use super::held_out;
use super::inputs::{Inputs, Layout};
use crate::ensemble::{Ensemble, Span};
use crate::target::UNLABELLED;
use crate::{Error, Outline, Target};

/// Residues in a step of Adam, and its first rate, which falls evenly to zero.
const BATCH: usize = 256;
const RATE: f32 = 0.004;
/// The examples at which that rate is halved. From a few chains the networks would learn mostly
/// those chains' quirks, which the penalty alone does not prevent.
const FEW: f32 = 5000.0;

/// Chains voted on between reports of progress.
const CHAINS_AT_ONCE: usize = 32;

#[derive(Clone, Copy)]
struct Example<'a> {
    chain: &'a Inputs,
    residue: usize,
    state: u8,
}

/// The networks' weights, one after another. `parts` has the outline's tables and members, of which
/// one bin's are decoded at a time. Voting is nearly all of the work, so it is what `monitor` hears of.
pub fn fit(
    outline: &Outline,
    parts: base::Inputs,
    monitor: &dyn Monitor,
) -> Result<Vec<u8>, Error> {
    outline.validate().map_err(Error::Task)?;
    let layout = Layout::of(outline).ok_or(Error::Task("there is no second stage".into()))?;
    let chains = (0..outline.bins.len()).map(|bin| Ok(outline.table(bin, parts)?.entries()));
    let chains = chains.collect::<Result<_, Error>>()?;
    let held_out = held_out::choose(outline, chains, layout.settings.residues);
    let (total, mut voted) = (held_out.iter().flatten().count(), Vec::new());
    for (bin, chains) in held_out.iter().enumerate() {
        let ensemble = Ensemble::fetch(outline, bin, parts)?;
        for chains in chains.chunks(CHAINS_AT_ONCE) {
            let spans = Vec::from_iter(chains.iter().map(|chain| Span {
                values: &chain.values,
                residues: 0..chain.labels.len(),
            }));
            let part = Part::of(monitor, voted.len()..voted.len() + chains.len(), total);
            let votes = ensemble.vote(outline, &spans, &part)?;
            let mut votes = votes.iter();
            for chain in chains {
                let own: Vec<_> = votes.by_ref().take(chain.labels.len()).collect();
                voted.push((Inputs::new(&layout, &chain.values, &own), &chain.labels));
            }
        }
    }
    let examples = Vec::from_iter(voted.iter().flat_map(|(chain, labels)| {
        let labelled = labels
            .iter()
            .enumerate()
            .filter(|(_, state)| **state != UNLABELLED);
        labelled.map(move |(residue, &state)| Example {
            chain,
            residue,
            state,
        })
    }));
    let own = (layout.settings.disorder_penalty).filter(|_| outline.target == Target::Disorder);
    let penalty = own.unwrap_or(layout.settings.penalty);
    let networks = (0..layout.settings.networks).into_par_iter().map(|number| {
        let random = Random::new(outline.seed, format!("network {number}").as_bytes());
        fit_network(layout, penalty, examples.clone(), random, monitor)
    });
    Ok(networks.collect::<Result<Vec<_>, _>>()?.concat())
}

fn fit_network(
    layout: Layout,
    penalty: f64,
    mut examples: Vec<Example>,
    mut random: Random,
    monitor: &dyn Monitor,
) -> Result<Vec<u8>, Error> {
    // The penalty is weighed against the summed loss, so with few examples the stage stays close
    // to the members' own probabilities.
    let penalty = (penalty / examples.len() as f64) as f32;
    let mut fitting = Fitting::new(Isa::current()?, layout.shape(), penalty, &mut || {
        random.signed()
    });
    let rate = RATE / (1.0 + FEW / examples.len() as f32);
    let steps = layout.settings.epochs * examples.len().div_ceil(BATCH);
    let (mut left, mut rows) = (steps, Vec::new());
    for _ in 0..layout.settings.epochs {
        random.shuffle(&mut examples);
        for batch in examples.chunks(BATCH) {
            if monitor.cancelled() {
                return Err(Error::Cancelled);
            }
            rows.clear();
            (batch.iter()).for_each(|example| example.chain.append(example.residue, &mut rows));
            let states: Vec<u8> = batch.iter().map(|example| example.state).collect();
            fitting.step(&rows, &states, rate * left as f32 / steps as f32);
            left -= 1;
        }
    }
    Ok(fitting.finish().to_bytes())
}
