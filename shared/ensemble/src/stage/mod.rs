//! The second stage: small networks that read the members' decisions along a chain, and so smooth
//! the states and calibrate the probabilities.

mod fit;
mod held_out;
mod inputs;

use mlp::{Network, corrector};
use simd::Isa;

use crate::Outline;
use crate::votes::Tally;
use inputs::{Inputs, Layout};

pub use fit::fit;

/// Rises whenever the same weights and votes would give other probabilities, as by any change to
/// `inputs.rs`. A model records it, and the earlier versions must then stay.
pub const VERSION: u32 = 1;

/// Residues whose inputs are held at once.
const ROWS: usize = 256;

/// Of all the networks of an outline's second stage, if it has one.
pub fn weights(outline: &Outline) -> usize {
    Layout::of(outline).map_or(0, |layout| {
        layout.settings.networks * layout.shape().bytes() / size_of::<f32>()
    })
}

pub struct Stage {
    layout: Layout,
    networks: Vec<Network>,
}

impl Stage {
    /// `None` unless the bytes are what [`fit`] would give for this outline.
    pub fn from_bytes(outline: &Outline, bytes: &[u8]) -> Option<Self> {
        let layout = Layout::of(outline)?;
        let read = |bytes| Network::from_bytes(layout.shape(), bytes);
        let networks: Vec<_> = bytes
            .chunks(layout.shape().bytes())
            .map(read)
            .collect::<Option<_>>()?;
        (networks.len() == layout.settings.networks).then_some(Self { layout, networks })
    }

    /// The networks' mean probabilities for each residue of a whole chain.
    pub(crate) fn probabilities(&self, values: &[u8], votes: &[&Tally]) -> Vec<Vec<f64>> {
        let inputs = Inputs::new(&self.layout, values, votes);
        let mut means = vec![vec![0.0; self.layout.classes]; votes.len()];
        for (means, first) in means.chunks_mut(ROWS).zip((0..).step_by(ROWS)) {
            let mut rows = Vec::new();
            (first..first + means.len()).for_each(|residue| inputs.append(residue, &mut rows));
            for network in &self.networks {
                let own = corrector::probabilities(network, Isa::fastest(), &rows);
                for (mean, own) in means.iter_mut().flatten().zip(own) {
                    *mean += f64::from(own) / self.networks.len() as f64;
                }
            }
        }
        means
    }
}
