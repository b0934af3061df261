//! The chains to predict, from the same files as a corpus.
//!
//! Unlike a corpus, nothing is merged or skipped: every profile and every sequence is a query, in
//! the order given, except one that merely repeats a chain that another file describes better.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use protein::input::Format;
use protein::placement::agree;
use protein::text::Lines;
use protein::{Chain, Error, Result, corpus};

use crate::build::Sources;
use crate::gather::Gatherer;
use crate::pairing::{self, Content, Part};
use crate::{Progress, Report};

/// Limits on bytes from a stranger. Each alignment costs a run of psiblast.
const MAX_RECORDS: usize = 100_000;
const MAX_ALIGNMENTS: usize = 16;

pub type Queries<'a> = Box<dyn Iterator<Item = Result<Chain>> + 'a>;

/// Whether a model can predict a chain.
pub type Check<'a> = &'a dyn Fn(&Chain) -> Result<()>;

/// A corpus that is the only input is streamed. Anything else is read and checked before the first chain is given.
pub fn open<'a>(
    sources: &Sources,
    check: Check<'a>,
    progress: Progress,
    report: &mut Report,
) -> Result<Queries<'a>> {
    let parts = match sources.inputs {
        [only] if !only.is_dir() && sources.database.is_none() => {
            let mut lines = Lines::open(only)?;
            match Format::detect(&mut lines)? {
                Format::Corpus => return Ok(stream(lines, check)),
                format => Gatherer {
                    cache: sources.cache.clone(),
                    ..Gatherer::default()
                }
                .source(format, lines)?,
            }
        }
        _ => sources.gather(false, None, progress, report)?,
    };
    let (chains, files) = choose(parts, report)?;
    let chains = sources.search(chains, progress, report)?;
    for (chain, file) in chains.iter().zip(files) {
        check(chain).map_err(|error| error.in_file(file))?;
    }
    Ok(Box::new(chains.into_iter().map(Ok)))
}

/// Reads the content of one file, gzipped or not. It opens no path and keeps no cache.
///
/// `name` is only text: it appears in errors and names a chain that the content does not.
pub fn from_bytes<'a>(name: &str, bytes: &'a [u8], max_text_bytes: u64) -> Result<Queries<'a>> {
    let mut lines = Lines::new(name, bytes)?
        .limit(max_text_bytes)
        .limit_records(MAX_RECORDS);
    match Format::detect(&mut lines)? {
        Format::Corpus => Ok(Box::new(corpus::Reader::new(lines))),
        format => {
            let (chains, _) = choose(
                Gatherer {
                    max_alignments: Some(MAX_ALIGNMENTS),
                    ..Gatherer::default()
                }
                .source(format, lines)?,
                &mut Report::default(),
            )?;
            Ok(Box::new(chains.into_iter().map(Ok)))
        }
    }
}

/// Every chain in these files and folders, whether or not it has a profile.
pub fn read_each(inputs: &[PathBuf]) -> Result<Vec<Chain>> {
    let mut chains = Vec::new();
    for inputs in inputs.chunks(1) {
        let sources = Sources {
            inputs,
            ..Sources::default()
        };
        let queries = open(&sources, &|_| Ok(()), &|_, _, _| (), &mut Report::default())?;
        chains.extend(queries.collect::<Result<Vec<_>>>()?);
    }
    Ok(chains)
}

fn stream<'a>(lines: Lines<'a>, check: Check<'a>) -> Queries<'a> {
    let mut reader = corpus::Reader::new(lines);
    Box::new(std::iter::from_fn(move || {
        let chain = reader.next()?;
        Some(chain.and_then(|chain| {
            check(&chain)
                .map(|()| chain)
                .map_err(|error| reader.locate(error))
        }))
    }))
}

/// The queries, and the file of each.
fn choose(mut parts: Vec<Part>, report: &mut Report) -> Result<(Vec<Chain>, Vec<Arc<str>>)> {
    let leaders = pairing::leaders(&mut parts);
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
    let repeats = |(part, leader): (&Part, &usize)| {
        part.chain().is_some_and(|chain| {
            let (other, file) = best[leader];
            let same = agree(chain.seq().as_bytes(), other.seq().as_bytes());
            let outranked = chain.labels().is_some() && rank(other) < rank(chain);
            chain.pssm().is_none() && !Arc::ptr_eq(file, &part.file) && (same || outranked)
        })
    };
    let repeated: Vec<bool> = parts.iter().zip(&leaders).map(repeats).collect();
    for (part, _) in parts
        .iter()
        .zip(&leaders)
        .filter(|(_, leader)| !best.contains_key(leader))
    {
        let reason = Error::new("these are labels, with no sequence to predict");
        report
            .skipped_chains
            .push(reason.in_chain(part.id()).in_file(&part.file));
    }
    let none = match parts.first() {
        Some(part) => Error::new("holds labels but no sequence to predict").in_file(&part.file),
        None => Error::new("the inputs hold no chain"),
    };
    let (mut chains, mut files) = (Vec::new(), Vec::new());
    for (part, repeated) in parts.into_iter().zip(repeated) {
        match part.content {
            Content::Chain { chain, .. } if !repeated => {
                chains.push(chain);
                files.push(part.file);
            }
            Content::Unusable { reason, .. } => return Err(reason.in_file(part.file)),
            _ => {}
        }
    }
    pairing::share_profiles(&mut chains);
    if chains.is_empty() {
        Err(none)
    } else {
        Ok((chains, files))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_content_and_never_a_path() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/1UBI_A.pssm");
        assert!(from_bytes(path, path.as_bytes(), 1000).is_err());
        let bytes = std::fs::read(path).unwrap();
        assert_eq!(
            from_bytes("../a.pssm", &bytes, 1 << 20)
                .unwrap()
                .next()
                .unwrap()
                .unwrap()
                .id(),
            "a"
        );
        assert!(from_bytes("a", &bytes, 1000).is_err());
    }

    #[test]
    fn too_many_records_or_alignments_are_refused_before_any_work() {
        let error = |text: String| {
            from_bytes("f", text.as_bytes(), u64::MAX)
                .err()
                .unwrap()
                .to_string()
        };
        assert!(error(">a\nM\n".repeat(MAX_RECORDS + 1)).contains("limit of 100000 records"));
        assert!(
            error("# STOCKHOLM 1.0\na MK\n//\n".repeat(MAX_ALIGNMENTS + 1))
                .contains("limit of 16 alignments")
        );
    }

    #[test]
    fn records_that_share_an_id_are_all_queries() {
        assert_eq!(
            from_bytes("f", b">a\nMK\n>a\nMK\n>a\nWY\n", 1000)
                .unwrap()
                .count(),
            3
        );
    }
}
