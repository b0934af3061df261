//! Vectors that come with the chains are rounded and stored in the run directory, where tasks find
//! them as they find a language model's.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use base::{Digest, Store};
use esm::Embedding;
use protein::Chain;

use crate::embedding::{CHAINS_IN_BATCH, Locations};
use crate::training_set::Sequences;
use crate::values::name_of;

/// Chains whose vectors are stored together, each with its name.
pub struct Import<'a> {
    key: Digest,
    chains: Vec<(&'a str, &'a Chain)>,
}

/// Adds where each of these chains' vectors will be.
pub fn plan<'a>(
    chains: &BTreeMap<&'a str, &'a Chain>,
    width: usize,
    locations: &mut Locations,
) -> Vec<Import<'a>> {
    let mut new = Vec::from_iter(chains.iter().map(|(&name, &chain)| (name, chain)));
    new.retain(|(name, _)| !locations.contains_key(*name));
    let batch = |chains: &[(&'a str, &'a Chain)]| {
        let names = Vec::from_iter(chains.iter().map(|(name, _)| name));
        let (key, mut offset) = (Digest::of_value(&("given vectors", names)), 0);
        for &(name, chain) in chains {
            locations.insert(name.into(), (key, offset));
            offset += Embedding::size(chain.len(), width);
        }
        let chains = chains.into();
        Import { key, chains }
    };
    new.chunks(CHAINS_IN_BATCH).map(batch).collect()
}

impl Import<'_> {
    pub fn store(&self, set: &Sequences, results: &Store) -> Result<()> {
        if results.find(self.key).is_some() {
            return Ok(());
        }
        let lost = "the run directory has lost some vectors; run `psrsm plan` again";
        let (given, mut bytes) = (set.given.as_ref().context(lost)?, Vec::new());
        for &(name, chain) in &self.chains {
            let own = given.read(chain, None)?.into_bytes();
            let changed = || chain.error("its vectors changed while psrsm was reading them");
            ensure!(name_of(&own) == name, changed());
            bytes.extend_from_slice(&own);
        }
        Ok(results.put_unsynced(self.key, "", &bytes)?)
    }
}
