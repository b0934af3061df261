//! How much a server takes on.

use ensemble::Model;
use protein::Chain;
use serde::Serialize;

use super::refusal::Refusal;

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
    /// What a gzipped file may expand to.
    pub(super) fn text_bytes(&self) -> u64 {
        2 * self.body_bytes as u64
    }

    /// Reads a request's chains, stopping at the first that is unusable or past a limit.
    pub(super) fn collect(
        &self,
        model: &Model,
        chains: impl Iterator<Item = protein::Result<Chain>>,
    ) -> Result<Vec<Chain>, Refusal> {
        let (mut collected, mut residues) = (Vec::new(), 0);
        for chain in chains {
            let chain = chain?;
            let (length, most) = (chain.len(), self.chain_residues);
            if length > most {
                let cause = format!("has {length} residues, and this server takes {most} at most");
                return Err(Refusal::TooLarge(chain.error(cause).to_string()));
            }
            residues += length;
            if residues > self.request_residues {
                return Err(Refusal::TooLarge(format!(
                    "the request has more than {} residues; send its chains in several requests",
                    self.request_residues
                )));
            }
            model.check(&chain)?;
            collected.push(chain);
        }
        Ok(collected)
    }
}
