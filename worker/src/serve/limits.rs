//! How much a server takes on.

use std::time::Duration;

use base::Monitor;
use corpus::{Queries, queries::check_length};
use ensemble::Model;
use protein::{Chain, MAX_RESIDUES, input::Need};
use serde::Serialize;

use super::{queue::TURN, refusal::Refusal};

/// Every warning repeats it.
const MAX_NAME_BYTES: usize = 255;

/// Under a language model, the most work in a request by default: about a minute of one core.
/// The built-in `base` must take the longest chain.
const REQUEST_WORK: f64 = 1.05e13;
const TYPICAL_LENGTH: usize = 300;
/// Titin fits.
const LONGEST_CHAIN: usize = 40_000;

/// What an operator asks for. What is left open follows the model.
#[derive(Clone, Copy, Debug)]
pub struct LimitFlags {
    pub body_bytes: usize,
    pub chain_residues: Option<usize>,
    pub request_residues: Option<usize>,
    pub queue_residues: Option<usize>,
    pub requests: usize,
    /// For a body or a message to arrive.
    pub upload: Duration,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limits {
    /// An HTTP body or a gRPC message.
    pub body_bytes: usize,
    pub chain_residues: usize,
    pub request_residues: usize,
    /// Residues of the long requests under way, and the most of a request that is not long.
    pub queue_residues: usize,
    pub short_residues: usize,
    /// Each chain of a request but the first counts as this many residues more.
    pub chain_charge: usize,
    /// Requests and streams under way.
    pub requests: usize,
}

impl LimitFlags {
    pub(super) fn following(&self, model: &Model) -> Limits {
        let typical = model
            .vectors()
            .and_then(|_| model.work(&"A".repeat(TYPICAL_LENGTH)).ok());
        let affordable = typical.map_or(MAX_RESIDUES, |work| {
            let thousands = REQUEST_WORK / work * TYPICAL_LENGTH as f64 / 1000.0;
            (thousands as usize).clamp(1, MAX_RESIDUES / 1000) * 1000
        });
        let request_residues =
            (self.request_residues).unwrap_or(affordable.max(self.chain_residues.unwrap_or(0)));
        Limits {
            body_bytes: self.body_bytes,
            chain_residues: self
                .chain_residues
                .unwrap_or(LONGEST_CHAIN)
                .min(request_residues),
            request_residues,
            queue_residues: self.queue_residues.unwrap_or(2 * request_residues),
            short_residues: TURN.min(affordable / 32),
            // A language model reads a mark at each end of a chain, and each chain is voted on alone.
            chain_charge: typical.map_or(0, |_| 3),
            requests: self.requests,
        }
    }
}

impl Limits {
    pub(super) fn body_too_large(&self) -> Refusal {
        Refusal::TooLarge(format!(
            "the body is larger than this server's limit of {} bytes; send fewer chains",
            self.body_bytes
        ))
    }

    fn request_too_large(&self) -> Refusal {
        let counting = match self.chain_charge {
            0 => String::new(),
            charge => format!(", counting {charge} more for each chain"),
        };
        Refusal::TooLarge(format!(
            "the request has more than {} residues{counting}; send its chains in several requests",
            self.request_residues
        ))
    }

    /// Reads a request's chains, then those of its file, which has a name and content.
    ///
    /// A client may match answers to `listed` by position, so there an unusable chain is not
    /// skipped but refuses the request.
    pub(super) fn read(
        &self,
        need: Need,
        listed: impl Iterator<Item = protein::Result<Chain>>,
        file: Option<(&str, &[u8])>,
        monitor: &dyn Monitor,
    ) -> Result<Input, Refusal> {
        if file.is_some_and(|(name, _)| name.len() > MAX_NAME_BYTES) {
            let cause = format!("the file's name is longer than {MAX_NAME_BYTES} bytes");
            return Err(Refusal::Invalid(cause));
        }
        let open = |(name, content): (&str, _)| {
            let name = if name.is_empty() { "query" } else { name };
            let text_bytes = 2 * self.body_bytes as u64;
            Queries::from_bytes(name, content, need, text_bytes, monitor)
        };
        let too_long = |reason: protein::Error| Refusal::TooLarge(reason.to_string());
        let queries = file.map(open).transpose()?;
        let queries = queries.map(|queries| queries.up_to(self.chain_residues));
        let mut queries = queries.transpose().map_err(too_long)?;
        let mut input = Input::default();
        for chain in listed.chain(queries.iter_mut().flatten()) {
            let chain = chain?;
            check_length(&chain, self.chain_residues).map_err(too_long)?;
            input.charge += chain.len()
                + if input.chains.is_empty() {
                    0
                } else {
                    self.chain_charge
                };
            if input.charge > self.request_residues {
                return Err(self.request_too_large());
            }
            need.check(&chain, true)?;
            input.chains.push(chain);
        }
        if let Some(mut queries) = queries {
            (input.warnings, input.skipped) = (queries.take_warnings(), queries.skipped());
        }
        Ok(input)
    }
}

/// What a request asks for.
#[derive(Default)]
pub struct Input {
    pub chains: Vec<Chain>,
    /// The residues that they count as.
    pub charge: usize,
    /// Each record of its file that was skipped or changed.
    pub warnings: Vec<String>,
    pub skipped: usize,
}
