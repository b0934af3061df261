//! How much a server takes on.

use corpus::{Queries, queries::check_length};
use protein::{Chain, input::Need};
use serde::Serialize;

use super::refusal::Refusal;

/// Every warning repeats it.
const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limits {
    /// An HTTP body or a gRPC message.
    pub body_bytes: usize,
    pub chain_residues: usize,
    pub request_residues: usize,
    /// Residues of the long requests under way.
    pub queue_residues: usize,
    /// Requests and streams under way.
    pub requests: usize,
}

impl Limits {
    pub(super) fn body_too_large(&self) -> Refusal {
        Refusal::TooLarge(format!(
            "the body is larger than this server's limit of {} bytes; send fewer chains",
            self.body_bytes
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
    ) -> Result<Input, Refusal> {
        if file.is_some_and(|(name, _)| name.len() > MAX_NAME_BYTES) {
            let cause = format!("the file's name is longer than {MAX_NAME_BYTES} bytes");
            return Err(Refusal::Invalid(cause));
        }
        let open = |(name, content): (&str, _)| {
            let name = if name.is_empty() { "query" } else { name };
            let text_bytes = 2 * self.body_bytes as u64;
            Queries::from_bytes(name, content, need, text_bytes)
        };
        let too_long = |reason: protein::Error| Refusal::TooLarge(reason.to_string());
        let queries = file.map(open).transpose()?;
        let queries = queries.map(|queries| queries.up_to(self.chain_residues));
        let mut queries = queries.transpose().map_err(too_long)?;
        let (mut input, mut residues) = (Input::default(), 0);
        for chain in listed.chain(queries.iter_mut().flatten()) {
            let chain = chain?;
            check_length(&chain, self.chain_residues).map_err(too_long)?;
            residues += chain.len();
            if residues > self.request_residues {
                return Err(Refusal::TooLarge(format!(
                    "the request has more than {} residues; send its chains in several requests",
                    self.request_residues
                )));
            }
            need.check(&chain)?;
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
    /// Each record of its file that was skipped or changed.
    pub warnings: Vec<String>,
    pub skipped: usize,
}
