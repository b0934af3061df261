//! Finds the parts that belong to one chain, by the ids inside files and by the files' names.

mod merge;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub(crate) use merge::merge;
use protein::structure;
use protein::{Chain, Error, Labels};

use crate::sets::DisjointSets;

/// What one file says of one chain.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub content: Content,
    pub file: Arc<str>,
    /// The file's name, if it holds no other chain.
    pub alias: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) enum Content {
    Chain {
        chain: Chain,
        caveat: Option<String>,
    },
    Labels {
        id: String,
        labels: Labels,
    },
    Unusable {
        id: String,
        reason: Error,
    },
}

impl Part {
    pub fn id(&self) -> &str {
        match &self.content {
            Content::Chain { chain, .. } => chain.id(),
            Content::Labels { id, .. } | Content::Unusable { id, .. } => id,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        [self.id()].into_iter().chain(self.alias.as_deref())
    }

    pub fn chain(&self) -> Option<&Chain> {
        match &self.content {
            Content::Chain { chain, .. } => Some(chain),
            _ => None,
        }
    }

    fn take_alias_as_id(&mut self) {
        let Some(alias) = self.alias.clone() else {
            return;
        };
        match &mut self.content {
            Content::Chain { chain, .. } => {
                *chain = chain
                    .clone()
                    .with_id(alias)
                    .unwrap_or_else(|_| chain.clone())
            }
            Content::Labels { id, .. } | Content::Unusable { id, .. } => *id = alias,
        }
    }

    /// Two parts with one role and one name claim to be the same thing.
    fn role(&self) -> Option<(bool, bool)> {
        self.chain()
            .map(|chain| (chain.labels().is_some(), chain.pssm().is_some()))
    }
}

/// One spelling for a PDB chain's many: `1abcA`, `1ABC:A` and `pdb_00001abc.A` give `1ABC_A`. Chains `a` and `A` differ.
pub(crate) fn key(id: &str) -> String {
    let Some((entry, rest)) = structure::id::split(id) else {
        return id.to_owned();
    };
    let chain = rest.strip_prefix(['_', ':', '.', '-']).unwrap_or(rest);
    match chain.len() {
        0 => entry,
        1..=4 if chain.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
            format!("{entry}_{chain}")
        }
        _ => id.to_owned(),
    }
}

/// For each part, the index of the first part of its chain.
pub(crate) fn leaders(parts: &mut [Part]) -> Vec<usize> {
    // Many files may say ">query" inside, or be called seq.fasta in many folders. Such a name names nothing.
    for index in sharing_a_name(parts, |id, alias| (id, alias)) {
        // A structure's ids come from its file's name, so there 1abc.cif and 1abc_A.dssp do agree.
        if parts[index]
            .role()
            .is_none_or(|role| role == (false, false))
        {
            parts[index].take_alias_as_id();
        }
    }
    for index in sharing_a_name(parts, |id, alias| (alias, id)) {
        parts[index].alias = None;
    }
    let mut sets = DisjointSets::new(parts.len());
    let mut first = HashMap::new();
    for (index, part) in parts.iter().enumerate() {
        for name in part.names() {
            sets.join(*first.entry(key(name)).or_insert(index), index);
        }
    }
    (0..parts.len()).map(|index| sets.leader(index)).collect()
}

/// The parts that share the first of their two names with a part of the same role that has another second name.
fn sharing_a_name(parts: &[Part], order: fn(String, String) -> (String, String)) -> Vec<usize> {
    let named = parts.iter().enumerate().filter_map(|(index, part)| {
        let alias = part.alias.as_ref()?;
        let (shared, other) = order(key(part.id()), key(alias));
        Some((index, (shared, part.role()), other))
    });
    let named: Vec<_> = named.collect();
    let mut others = HashMap::<_, HashSet<_>>::new();
    for (_, shared, other) in &named {
        others.entry(shared).or_default().insert(other);
    }
    named
        .iter()
        .filter(|(_, shared, _)| others[shared].len() > 1)
        .map(|(index, ..)| *index)
        .collect()
}

/// The parts of each chain, in the order in which the chains first appear.
pub(crate) fn group(mut parts: Vec<Part>) -> Vec<Vec<Part>> {
    let leaders = leaders(&mut parts);
    let mut groups = vec![Vec::new(); parts.len()];
    for (part, leader) in parts.into_iter().zip(leaders) {
        groups[leader].reserve_exact(1);
        groups[leader].push(part);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// Gives each chain with no profile that of a chain with the same sequence. Returns who took from whom.
pub(crate) fn share_profiles(chains: &mut [Chain]) -> Vec<(usize, usize)> {
    let lacks = |chain: &Chain| chain.pssm().is_none();
    if !chains.iter().any(lacks) {
        return Vec::new();
    }
    let owners = chains
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, chain)| !lacks(chain));
    let owners: HashMap<&str, usize> = owners.map(|(index, chain)| (chain.seq(), index)).collect();
    let takers = chains.iter().enumerate().filter(|(_, chain)| lacks(chain));
    let loans: Vec<_> = takers
        .filter_map(|(index, chain)| Some((index, *owners.get(chain.seq())?)))
        .collect();
    for &(taker, owner) in &loans {
        let pssm = chains[owner]
            .pssm()
            .expect("an owner has a profile")
            .to_owned();
        chains[taker] = chains[taker]
            .clone()
            .with_pssm(pssm)
            .expect("the sequences are equal");
    }
    loans
}
