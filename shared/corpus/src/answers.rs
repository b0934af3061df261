//! Finding each chain's prediction among the files that a program wrote.

use std::collections::HashMap;
use std::path::PathBuf;

use protein::answers::{self, Answer};
use protein::input::id_from_name;
use protein::placement::agree;
use protein::text::Lines;
use protein::{Chain, Error, Prediction, Result};

use crate::{files, pairing};

pub struct Answers {
    /// Each with its file.
    all: Vec<(Answer, String)>,
    /// By id, and by the file's name if it holds no other.
    by_name: HashMap<String, Vec<usize>>,
    by_sequence: HashMap<String, Vec<usize>>,
    /// The files in folders that hold no predictions, each with the reason.
    pub skipped: Vec<Error>,
}

impl Answers {
    /// A folder may also hold the `corpora`, whose labels are no predictions.
    pub fn read(paths: &[PathBuf], corpora: &[PathBuf]) -> Result<Self> {
        let (mut all, mut by_name, mut skipped) =
            (Vec::new(), HashMap::<_, Vec<_>>::new(), Vec::new());
        for file in files::list(paths, corpora)? {
            let found = match Lines::open(&file.path).and_then(answers::read) {
                Err(reason) if !file.named => {
                    skipped.push(reason);
                    continue;
                }
                found => found?,
            };
            let alias = (found.len() == 1).then(|| id_from_name(&file.name));
            for answer in found {
                // `predict` puts `#2` after a repeated id.
                let first = answer.id.rsplit_once('#').map(|(first, _)| first);
                for name in [Some(&*answer.id), first, alias].into_iter().flatten() {
                    by_name
                        .entry(pairing::key(name))
                        .or_default()
                        .push(all.len());
                }
                all.push((answer, file.name.clone()));
            }
        }
        answers::note_eight_states(all.iter_mut().map(|own| &mut own.0));
        let mut by_sequence = HashMap::<_, Vec<_>>::new();
        for (index, (answer, _)) in all.iter().enumerate() {
            by_sequence
                .entry(answer.seq.clone())
                .or_default()
                .push(index);
        }
        Ok(Self {
            all,
            by_name,
            by_sequence,
            skipped,
        })
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// By its name or, failing that, its sequence. Also tells whether the probabilities are the
    /// file's. The error is the reason that there is none.
    pub fn of(&self, chain: &Chain) -> Result<(Prediction, bool), String> {
        let named = self.by_name.get(&pairing::key(chain.id()));
        let places = named.or(self.by_sequence.get(chain.seq()));
        let read = |&place: &usize| {
            let (answer, file) = &self.all[place];
            let prediction = answer
                .prediction(chain.len())
                .map_err(|error| format!("in {file}, {error}"))?;
            match answer.seq.is_empty() || agree(answer.seq.as_bytes(), chain.seq().as_bytes()) {
                true => Ok((prediction, answer.has_probabilities())),
                false => Err(format!("{file} predicts another sequence under this id")),
            }
        };
        let (mut found, mut reason) = (Vec::new(), "there is no prediction for it".to_owned());
        for outcome in places.into_iter().flatten().map(read) {
            outcome.map_or_else(|own| reason = own, |own| found.push(own));
        }
        // PSIPRED writes each chain twice, and only the .ss2 has probabilities.
        found.sort_by_key(|(_, has_probabilities)| *has_probabilities);
        let best = found.pop().ok_or(reason)?;
        match found
            .iter()
            .all(|other| other.0.states() == best.0.states())
        {
            true => Ok(best),
            false => Err("it has two predictions that differ".into()),
        }
    }
}
