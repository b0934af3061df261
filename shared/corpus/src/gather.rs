//! Reads files into parts on all cores, labelling structures and profiling alignments on the way.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use protein::input::{self, Entry, Format, Need, has_extension, id_from_name};
use protein::structure::{Backbone, Polymer};
use protein::text::Lines;
use protein::{Error, Result};
use rayon::prelude::*;

use crate::files::InputFile;
use crate::pairing::{Content, Part};
use crate::report::listed;
use crate::tools::{Mkdssp, Psiblast};
use crate::{Cache, Progress, Report, Selection};

#[derive(Default)]
pub(crate) struct Gatherer<'a> {
    pub need: Need,
    /// Whether a database will give profiles to the chains that lack one.
    pub can_search: bool,
    /// Without it, a structure's residues all get `?`, and mkdssp is not needed.
    pub wants_labels: bool,
    pub selection: Option<&'a Selection>,
    pub skip_bad_files: bool,
    /// In one file.
    pub max_alignments: Option<usize>,
    /// In one file, where a record that is a complex gives many.
    pub max_chains: Option<usize>,
    pub cache: Cache,
    /// Stops psiblast.
    pub monitor: Option<&'a dyn base::Monitor>,
    pub tools: Tools,
}

/// Each is looked for once, when first needed.
#[derive(Default)]
pub(crate) struct Tools {
    mkdssp: OnceLock<Result<Mkdssp>>,
    psiblast: OnceLock<Result<Psiblast>>,
}

impl Tools {
    fn mkdssp(&self) -> Result<&Mkdssp> {
        self.mkdssp
            .get_or_init(Mkdssp::find)
            .as_ref()
            .map_err(Error::clone)
    }

    fn psiblast(&self) -> Result<&Psiblast> {
        self.psiblast
            .get_or_init(Psiblast::find)
            .as_ref()
            .map_err(Error::clone)
    }
}

/// What became of one file. A tool's failure is none of these: it ends the run.
enum Outcome {
    /// Parts, caveats, and how many of the parts were alignments.
    Read(Vec<Part>, Vec<Error>, usize),
    Foreign(Error),
    Bad(Error),
}

impl Gatherer<'_> {
    pub fn files(
        &self,
        mut files: Vec<InputFile>,
        progress: Progress,
        report: &mut Report,
    ) -> Result<Vec<Part>> {
        if let Some(selection) = self.selection {
            files.retain(|file| {
                !file.is_structure() || selection.may_want(id_from_name(&file.name))
            });
        }
        if self.wants_labels && files.iter().any(InputFile::is_structure) {
            self.tools.mkdssp()?;
        }
        if self.need != Need::Sequences && files.iter().any(InputFile::is_alignment) {
            self.tools.psiblast()?;
        }
        let done = AtomicUsize::new(0);
        // One structure can take as long as thousands of others, so none may be bundled with it.
        let outcomes = files.par_iter().with_max_len(1).map(|file| {
            // Among a folder's files to predict, a bad one must not cost the others.
            let outcome = self.file(file).map(|outcome| match outcome {
                Outcome::Bad(error) if !file.named && self.need != Need::Corpus => {
                    Outcome::Foreign(error)
                }
                outcome => outcome,
            });
            progress(
                "files",
                done.fetch_add(1, Ordering::Relaxed) + 1,
                files.len(),
            );
            outcome
        });
        let (mut parts, mut bad) = (Vec::new(), Vec::new());
        for outcome in outcomes.collect::<Result<Vec<_>>>()? {
            match outcome {
                Outcome::Read(found, caveats, alignments) => {
                    report.alignments += alignments;
                    parts.extend(found);
                    report.caveats.extend(caveats);
                }
                Outcome::Bad(error) if !self.skip_bad_files => bad.push(error),
                Outcome::Foreign(error) | Outcome::Bad(error) => report.skipped_files.push(error),
            }
        }
        match &bad[..] {
            [] => Ok(parts),
            [only] if files.len() == 1 => Err(only.clone()),
            _ => Err(Error::new(format!(
                "{} file(s) cannot be read; --skip-bad-files goes on without them:{}",
                bad.len(),
                listed(&bad)
            ))),
        }
    }

    /// Reads one source that is open already.
    pub fn source(&self, format: Format, lines: Lines, report: &mut Report) -> Result<Vec<Part>> {
        match self.read(format, lines)? {
            Outcome::Read(parts, caveats, _) => {
                report.caveats.extend(caveats);
                Ok(parts)
            }
            Outcome::Foreign(error) | Outcome::Bad(error) => Err(error),
        }
    }

    fn file(&self, file: &InputFile) -> Result<Outcome> {
        let mut lines = match Lines::open(&file.path) {
            Ok(lines) => lines,
            Err(error) => return Ok(Outcome::Bad(error)),
        };
        let format = Format::detect(&mut lines).and_then(|format| match format {
            Format::Psipred if self.wants_labels => Err(Error::new(
                "this is a PSIPRED-style prediction, not labels from a structure",
            )
            .in_file(&file.name)),
            // A word on a line of its own, in a note or a script, would pass for a peptide.
            Format::Bare if !file.is_meant() && !has_extension(&file.name, &["txt"]) => Err(
                Error::new("has no \">\" header; if it is a sequence, give its name as an input")
                    .in_file(&file.name),
            ),
            format => Ok(format),
        });
        match format {
            Ok(format) => self.read(format, lines),
            Err(error) if file.is_meant() => Ok(Outcome::Bad(error)),
            Err(error) => Ok(Outcome::Foreign(error)),
        }
    }

    fn read(&self, format: Format, lines: Lines) -> Result<Outcome> {
        let file: Arc<str> = lines.name().into();
        let (mut entries, mut count) = (Vec::new(), 0);
        let read = input::read(format, lines, self.need, self.can_search, &mut |entry| {
            count += usize::from(!matches!(entry, Entry::Caveat(_)));
            if self.max_chains.is_some_and(|limit| count > limit) {
                return;
            }
            // A file's only chain may yet be chosen by another name. Of the whole PDB, keep no more than is chosen.
            if count == 1
                || !matches!(&entry, Entry::Chain { chain, .. } if !self.wants(chain.id()))
            {
                entries.push(entry);
            }
        });
        if let Err(error) = read {
            return Ok(Outcome::Bad(error));
        }
        let alignments = entries
            .iter()
            .filter(|entry| matches!(entry, Entry::Alignment(_)))
            .count();
        for (limit, found, what) in [
            (self.max_chains, count, "chains"),
            (self.max_alignments, alignments, "alignments"),
        ] {
            if let Some(limit) = limit.filter(|&limit| found > limit) {
                let cause = format!("holds more than the limit of {limit} {what}");
                return Ok(Outcome::Bad(Error::new(cause).in_file(file)));
            }
        }
        let (mut parts, mut caveats) = (Vec::new(), Vec::new());
        for entry in entries {
            let contents = match entry {
                Entry::Chain { chain, caveat } => Ok(vec![Content::Chain { chain, caveat }]),
                Entry::Labels { id, labels } => Ok(vec![Content::Labels { id, labels }]),
                Entry::Unusable { id, reason } => Ok(vec![Content::Unusable { id, reason }]),
                Entry::Alignment(alignment) if !self.wants(alignment.query.id()) => continue,
                Entry::Alignment(alignment) => {
                    let chain = self.tools.psiblast()?.profile(
                        alignment,
                        &self.cache,
                        self.monitor.unwrap_or(&()),
                    );
                    chain.map(|chain| {
                        vec![Content::Chain {
                            chain,
                            caveat: None,
                        }]
                    })
                }
                Entry::Structure(chains) if chains.is_empty() => {
                    return Ok(Outcome::Foreign(
                        Error::new("the structure has no protein chain").in_file(file),
                    ));
                }
                Entry::Structure(chains) => self.label(chains),
                Entry::Caveat(caveat) => {
                    caveats.push(caveat.in_file(&file));
                    continue;
                }
            };
            let contents = contents.map_err(|error| error.in_file(&file))?;
            parts.extend(contents.into_iter().map(|content| Part {
                content,
                file: file.clone(),
                alias: None,
            }));
        }
        if let ([only], 1, false) = (&mut parts[..], count, format == Format::Corpus) {
            only.alias = Some(id_from_name(&file).to_owned());
        }
        Ok(Outcome::Read(parts, caveats, alignments))
    }

    fn label(&self, chains: Vec<(String, Polymer, Vec<Backbone>)>) -> Result<Vec<Content>> {
        let backbones: Vec<&[Backbone]> = chains
            .iter()
            .map(|(_, _, backbone)| &backbone[..])
            .collect();
        let observed = backbones.iter().map(|backbone| backbone.len()).sum();
        let wanted = chains.len() == 1 || chains.iter().any(|(id, ..)| self.wants(id));
        let letters = if self.wants_labels && wanted && observed > 0 {
            self.tools.mkdssp()?.label(&backbones, &self.cache)?
        } else {
            vec![b'?'; observed]
        };
        let mut rest = &letters[..];
        let contents = chains.into_iter().map(|(id, polymer, _)| {
            let own = rest.split_off(..polymer.observed()).unwrap_or_default();
            match polymer.labelled(&id, own) {
                Ok(_) if own.is_empty() && self.wants_labels => {
                    let reason = Error::new(
                        "no residue has all of the atoms N, CA, C and O, which DSSP needs",
                    );
                    Content::Unusable { id, reason }
                }
                Ok(chain) => Content::Chain {
                    chain,
                    caveat: polymer.caveat,
                },
                Err(reason) => Content::Unusable { id, reason },
            }
        });
        Ok(contents.collect())
    }

    fn wants(&self, id: &str) -> bool {
        self.selection.is_none_or(|selection| selection.has(id))
    }
}
