//! The chains that candidates are scored on. None may overlap with a training chain: those would
//! reward a candidate for learning by heart.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base::{Digest, Monitor};
use corpus::Mmseqs;
use corpus::overlap::{families, relatives, sequences};
use protein::Chain;

use crate::training_set::{Training, read_chains};

pub struct HeldOut {
    /// Without any, `share` of the training corpus is drawn by the seed.
    pub corpora: Vec<PathBuf>,
    pub share: f64,
    /// With it, homologues overlap too, as in an evaluation.
    pub mmseqs: Option<Mmseqs>,
}

impl HeldOut {
    /// The chains to train on, and those that are held out.
    pub(super) fn split(
        &self,
        training: &Training,
        monitor: &dyn Monitor,
    ) -> Result<(Vec<Chain>, Vec<Chain>)> {
        let read = |corpora: &[PathBuf]| {
            let mut chains = Vec::new();
            read_chains(corpora, monitor, &mut |chain| {
                chain.require_labels()?;
                if training.recipe.channels.needs_pssm() {
                    chain.require_pssm()?;
                }
                chains.push(chain);
                Ok(())
            })
            .map(|()| chains)
        };
        let (mut held_out, mut trained) = (read(&self.corpora)?, read(&training.corpora)?);
        if self.corpora.is_empty() {
            let mut drawn = self.draw(&sequences(&trained), training.seed).into_iter();
            held_out = trained
                .extract_if(.., |_| drawn.next() == Some(true))
                .collect();
        }
        held_out.retain(Chain::is_labelled);
        let known = sequences(trained.iter().filter(|chain| chain.is_labelled()));
        let found = relatives(&sequences(&held_out), &known, self.mmseqs.as_ref());
        let found = found.context("cannot look for homologues; --no-homologues goes without")?;
        let mut overlaps = found.iter().map(Option::is_some);
        held_out.retain(|_| overlaps.next() == Some(false));
        if held_out.len() < found.len() {
            let (count, all) = (found.len() - held_out.len(), found.len());
            tracing::warn!(
                "leaving out {count} of {all} held-out chains, which overlap with training"
            );
        }
        ensure!(
            !held_out.is_empty(),
            "no labelled chain is held out: give other chains with --valid, or raise --held-out"
        );
        Ok((trained, held_out))
    }

    /// Nearly identical sequences stay together: the first of them in the alphabet draws for all.
    fn draw(&self, sequences: &[&str], seed: u64) -> Vec<bool> {
        let (families, mut firsts) = (families(sequences), HashMap::new());
        for (&family, &sequence) in families.iter().zip(sequences) {
            let first = firsts.entry(family).or_insert(sequence);
            *first = sequence.min(first);
        }
        let is_drawn = |family| {
            let hash = Digest::of(&[&seed.to_le_bytes(), firsts[family].as_bytes()].concat());
            u64::from_le_bytes(hash.0.as_chunks().0[0]) as f64 / (u64::MAX as f64) < self.share
        };
        families.iter().map(is_drawn).collect()
    }
}
