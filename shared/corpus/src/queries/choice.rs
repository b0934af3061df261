//! Which parts are predicted. Nothing is merged, but a chain that several files describe counts once.

use std::collections::HashMap;
use std::sync::Arc;

use protein::placement::agree;
use protein::{Chain, Error};

use crate::Report;
use crate::pairing::{self, Content, Part};

pub(super) const ONLY_LABELS: &str = "these are labels, with no sequence to predict";

/// The chains to predict, and the file of each.
pub(super) fn choose(mut parts: Vec<Part>, report: &mut Report) -> (Vec<Chain>, Vec<Arc<str>>) {
    let ids = Vec::from_iter(parts.iter().map(|part| part.id().to_owned()));
    let leaders = pairing::leaders(&mut parts);
    for (part, id) in parts.iter().zip(ids) {
        if let Some(name) = part.chain().map(Chain::id).filter(|name| *name != id) {
            let caveat = format!("another file has this id too, so this one is called {name}");
            report
                .caveats
                .push(Error::new(caveat).in_chain(&id).in_file(&part.file));
        }
    }
    // Of a chain's parts, a profile tells most; then a plain sequence; then a structure or labels.
    let rank = |chain: &Chain| (chain.pssm().is_none(), chain.labels().is_some());
    let mut best = HashMap::<usize, (&Chain, &Arc<str>)>::new();
    for (part, &leader) in parts.iter().zip(&leaders) {
        if let Some(chain) = part.chain() {
            let known = best.entry(leader).or_insert((chain, &part.file));
            if rank(chain) < rank(known.0) {
                *known = (chain, &part.file);
            }
        }
    }
    let mut is_wanted = |(part, leader): (&Part, &usize)| {
        let (chain, &(other, file)) = match (&part.content, best.get(leader)) {
            (Content::Chain { chain, .. }, Some(best)) => (chain, best),
            (Content::Labels { .. }, Some(_)) => return false,
            (content, _) => {
                let reason = match content {
                    Content::Unusable { reason, .. } => reason.clone(),
                    _ => Error::new(ONLY_LABELS).in_chain(part.id()),
                };
                report.skipped_chains.push(reason.in_file(&part.file));
                return false;
            }
        };
        let same = agree(chain.seq().as_bytes(), other.seq().as_bytes());
        let outranked = chain.labels().is_some() && rank(other) < rank(chain);
        if chain.pssm().is_some() || Arc::ptr_eq(file, &part.file) || !(same || outranked) {
            return true;
        }
        if chain.seq() != other.seq() || pairing::key(chain.id()) != pairing::key(other.id()) {
            let caveat = format!("predicted once, as {} of {file}", other.id());
            report.caveats.push(chain.error(caveat).in_file(&part.file));
        }
        false
    };
    let wanted: Vec<bool> = parts.iter().zip(&leaders).map(&mut is_wanted).collect();
    let (mut chains, mut files) = (Vec::new(), Vec::new());
    for (part, is_wanted) in parts.into_iter().zip(wanted) {
        if is_wanted && let Content::Chain { chain, caveat } = part.content {
            let caveat = caveat.map(|caveat| chain.error(caveat).in_file(&part.file));
            report.caveats.extend(caveat);
            chains.push(chain);
            files.push(part.file);
        }
    }
    pairing::share_profiles(&mut chains);
    (chains, files)
}
