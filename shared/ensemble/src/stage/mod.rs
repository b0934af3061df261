//! The second stage: small networks that read the members' decisions along a chain, and so smooth
//! the states and calibrate the probabilities.

mod fit;
mod held_out;
mod inputs;

use mlp::{Network, Shape};

use crate::{Recipe, STATES, SecondStage, Votes};
use inputs::Inputs;

pub(crate) use fit::Fitting;

pub(crate) struct Stage {
    layout: Layout,
    networks: Vec<Network>,
}

/// The numbers of a recipe that shape the networks and their inputs.
#[derive(Clone, Copy)]
struct Layout {
    settings: SecondStage,
    channels: usize,
    slope: f64,
}

impl Layout {
    fn of(recipe: &Recipe) -> Option<Self> {
        Some(Self {
            settings: recipe.second_stage?,
            channels: recipe.channels.count(),
            slope: recipe.probabilities.slope,
        })
    }

    fn shape(&self) -> Shape {
        Shape {
            inputs: Inputs::width(self),
            hidden: self.settings.hidden,
            classes: STATES,
        }
    }
}

impl Stage {
    /// The networks' weights, one after another, as little-endian `f32`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let weights = self.networks.iter().flat_map(Network::weights);
        weights.flat_map(|weight| weight.to_le_bytes()).collect()
    }

    /// `None` unless the bytes are what this recipe's stage would write.
    pub fn from_bytes(recipe: &Recipe, bytes: &[u8]) -> Option<Self> {
        let layout = Layout::of(recipe)?;
        let shape = layout.shape();
        if bytes.len() != layout.settings.networks * shape.weights() * size_of::<f32>() {
            return None;
        }
        let networks = (bytes.as_chunks().0.chunks(shape.weights()))
            .map(|words| words.iter().map(|&word| f32::from_le_bytes(word)).collect())
            .map(|weights| Network::from_weights(shape, weights))
            .collect::<Option<_>>()?;
        Some(Self { layout, networks })
    }

    /// The networks' mean probabilities for each residue of a whole chain.
    pub fn probabilities(&self, values: &[u8], votes: &[Votes]) -> Vec<[f64; STATES]> {
        let inputs = Inputs::new(&self.layout, values, votes);
        let at = |residue| {
            let mut row = Vec::new();
            inputs.append(residue, &mut row);
            let mut mean = [0.0; STATES];
            for network in &self.networks {
                for (mean, own) in mean.iter_mut().zip(network.probabilities(&row)) {
                    *mean += f64::from(own) / self.networks.len() as f64;
                }
            }
            mean
        };
        (0..votes.len()).map(at).collect()
    }
}
