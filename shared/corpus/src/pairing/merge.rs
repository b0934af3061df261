//! Makes one chain of its parts, or says why they do not fit together.

use protein::placement::{self, agree};
use protein::{Chain, Error, Result, State};

use super::{Content, Part};

/// The chain, and what a user should know of it. The error is the reason to skip it.
pub(crate) fn merge(mut parts: Vec<Part>) -> Result<(Chain, Vec<Error>)> {
    let Some(base) = (0..parts.len())
        .filter_map(|index| Some((rank(&parts[index])?, index)))
        .min()
    else {
        let part = parts.swap_remove(0);
        let reason = match part.content {
            Content::Unusable { ref reason, .. } => reason.clone(),
            _ => Error::new(
                "these labels have no sequence: no FASTA file or profile has their id or their file's name",
            ),
        };
        return Err(reason.in_chain(part.id()).in_file(&part.file));
    };
    let base = parts.remove(base.1);
    let Content::Chain { chain, caveat } = base.content else {
        unreachable!("only chains have a rank")
    };
    let mut merger = Merger {
        letters: chain
            .labels()
            .map(|labels| (labels.as_str().into(), &*base.file)),
        caveats: caveat
            .into_iter()
            .map(|caveat| chain.error(caveat).in_file(&base.file))
            .collect(),
        chain: &chain,
        file: &base.file,
    };
    for part in &parts {
        merger
            .add(part)
            .map_err(|reason| reason.in_chain(chain.id()).in_file(&part.file))?;
    }
    let Merger {
        letters, caveats, ..
    } = merger;
    let letters = letters.map(|(letters, _)| letters);
    // Where labels had to be moved, nothing tells a missing residue from one outside the construct.
    let twins = parts.iter().filter_map(Part::chain);
    let is_twin = |other: &&Chain| agree(chain.seq().as_bytes(), other.seq().as_bytes());
    let resolved = twins.filter(is_twin).find_map(Chain::resolved);
    let chain = match resolved {
        Some(resolved) if chain.resolved().is_none() => chain.with_resolved(resolved.into())?,
        _ => chain,
    };
    let others = parts
        .iter()
        .filter_map(|part| part.chain()?.experiment().ok());
    let chain = others.fold(chain, |own, other| own.with_experiment(&other));
    match letters.filter(|_| !parts.is_empty()) {
        Some(letters) => Ok((chain.with_labels(letters)?, caveats)),
        None => Ok((chain, caveats)),
    }
}

/// The lowest gives the chain its id and sequence: a profile's rows cannot be moved, but labels can.
fn rank(part: &Part) -> Option<u8> {
    let Content::Chain { chain, caveat } = &part.content else {
        return None;
    };
    Some(match (chain.pssm(), chain.labels(), caveat) {
        (Some(_), ..) => 0,
        (None, None, _) => 1,
        (None, Some(_), None) => 2,
        (None, Some(_), Some(_)) => 3,
    })
}

struct Merger<'a> {
    chain: &'a Chain,
    file: &'a str,
    /// The labels so far, and the file that they first came from.
    letters: Option<(Vec<u8>, &'a str)>,
    caveats: Vec<Error>,
}

impl<'a> Merger<'a> {
    fn add(&mut self, part: &'a Part) -> Result<()> {
        let (file, length) = (self.file, self.chain.len());
        match &part.content {
            Content::Unusable { reason, .. } => Err(reason.clone()),
            Content::Labels { labels, .. } if labels.as_str().len() != length => {
                Err(Error::new(format!(
                    "{} labels for the {length} residues in {file}",
                    labels.as_str().len()
                )))
            }
            Content::Labels { labels, .. } => self.add_letters(labels.as_str().into(), &part.file),
            Content::Chain { chain, .. } => self.add_chain(chain, &part.file),
        }
    }

    fn add_chain(&mut self, other: &Chain, file: &'a str) -> Result<()> {
        let (own, theirs) = (self.chain.seq(), other.seq());
        if other.pssm().is_some() && (own, self.chain.pssm()) != (theirs, other.pssm()) {
            return Err(Error::new(format!(
                "{} has a different profile under the same name",
                self.file
            )));
        }
        let differs = format!(
            "the sequence differs from that in {} ({})",
            self.file,
            difference(theirs, own)
        );
        let mut outcome = "only at an X, so they are paired".to_owned();
        if other.labels().is_some() {
            let moved = placement::transfer(other, own)?.ok_or_else(|| Error::new(&differs))?;
            if !agree(own.as_bytes(), theirs.as_bytes()) {
                outcome = "but every labelled stretch is there, so the labels are moved onto it"
                    .to_owned();
            }
            if moved.joined_breaks > 0 {
                outcome += &format!(
                    "; it runs straight across {} chain break(s)",
                    moved.joined_breaks
                );
            }
            self.add_letters(moved.letters, file)?;
        } else if !agree(own.as_bytes(), theirs.as_bytes()) {
            return Err(Error::new(differs));
        }
        if own != theirs {
            self.caveats.push(
                self.chain
                    .error(format!("{differs}, {outcome}"))
                    .in_file(file),
            );
        }
        Ok(())
    }

    fn add_letters(&mut self, letters: Vec<u8>, file: &'a str) -> Result<()> {
        let (known, source) = self.letters.get_or_insert_with(|| (letters.clone(), file));
        for (position, (known, letter)) in (1..).zip(known.iter_mut().zip(letters)) {
            match (State::from_dssp(*known), State::from_dssp(letter)) {
                (None, _) => *known = letter,
                (Some(old), Some(new)) if old != new => {
                    return Err(Error::new(format!(
                        "the labels contradict those in {source}, first at residue {position}"
                    )));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn difference(a: &str, b: &str) -> String {
    let pairs = (1..).zip(a.chars().zip(b.chars()));
    match pairs
        .filter(|(_, (a, b))| a != b)
        .min_by_key(|(_, (a, b))| *a == 'X' || *b == 'X')
    {
        Some((position, (x, y))) if a.len() == b.len() => {
            format!("residue {position} is {x}, not {y}")
        }
        _ => format!("{} residues, not {}", a.len(), b.len()),
    }
}
