//! Reads predictions that any program wrote, to be scored.

use crate::input::Format;
use crate::input::extension::id_from_name;
use crate::input::labels::{Coil, is_labels, sequence_and_labels};
use crate::sheet::{Header, Names, Row, Sheet};
use crate::text::{HEAD_BYTES, Lines, excerpt, number};
use crate::{Chain, Error, Labels, Prediction, Result, fasta, prediction, psipred, table};

/// Of a JSON document, which is read whole.
const MAX_BYTES: u64 = 1 << 30;
/// Not `label` or `dssp`: a table of results often has the truth beside the prediction.
const STATES: Names = &[
    "prediction",
    "predictions",
    "predicted",
    "pred",
    "predicted ss",
    "pred ss",
    "ss pred",
    "ss",
    "ss3",
    "ss8",
    "secondary structure",
    "states",
];

/// What a file says of one chain.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub id: String,
    /// Empty if the file has none, as the rest may be.
    pub seq: String,
    states: Vec<u8>,
    probabilities: Vec<[f32; 3]>,
    ss8: String,
    disorder: Vec<f32>,
}

impl Answer {
    /// If not, [`prediction`](Self::prediction) makes them 0 and 1.
    pub fn has_probabilities(&self) -> bool {
        !self.probabilities.is_empty()
    }

    /// Fails unless it says one thing of each of this many residues.
    pub fn prediction(&self, residues: usize) -> Result<Prediction> {
        let labels = Labels::new(&self.states)?;
        let states = labels.states().collect::<Option<Vec<_>>>();
        let states = states.ok_or_else(|| Error::new("a residue has no predicted state"))?;
        let others = [
            self.probabilities.len(),
            self.ss8.len(),
            self.disorder.len(),
        ];
        let mut lengths = [states.len()]
            .into_iter()
            .chain(others.into_iter().filter(|&own| own > 0));
        if let Some(length) = lengths.find(|&length| length != residues) {
            return Err(Error::new(format!(
                "{length} residues are predicted, and it has {residues}"
            )));
        }
        let probabilities = match self.has_probabilities() {
            true => self.probabilities.iter().copied().map(normalised).collect(),
            false => Vec::from_iter(
                states
                    .iter()
                    .map(|own| [0, 1, 2].map(|s| f32::from(s == own.index()))),
            ),
        };
        let mut prediction = Prediction::new(states, probabilities);
        if !self.ss8.is_empty() {
            prediction = prediction.with_ss8(Labels::new(&self.ss8)?.as_str().replace('P', "C"));
        }
        if !self.disorder.is_empty() {
            prediction = prediction.with_disorder(self.disorder.clone());
        }
        let unsound = || Error::new("a probability is not between 0 and 1");
        prediction
            .fits(residues)
            .then_some(prediction)
            .ok_or_else(unsound)
    }

    fn of_labels(chain: &Chain) -> Result<Self> {
        Ok(Self {
            id: chain.id().into(),
            seq: chain.seq().into(),
            states: chain.require_labels()?.as_str().into(),
            ..Self::default()
        })
    }
}

/// PSIPRED's three scores need not add up to 1.
fn normalised(scores: [f32; 3]) -> [f32; 3] {
    let sum: f32 = scores.iter().sum();
    if (sum - 1.0).abs() < 0.01 {
        scores
    } else {
        scores.map(|own| own / sum)
    }
}

pub fn read(lines: Lines) -> Result<Vec<Answer>> {
    let name = lines.name().to_owned();
    let answers = read_any(lines, id_from_name(&name)).map_err(|error| error.in_file(&name))?;
    if answers.is_empty() {
        return Err(Error::new("holds no prediction").in_file(name));
    }
    Ok(answers)
}

/// Takes all of one program's answers, since one letter beyond H, E and C in any of them shows that
/// it predicts eight states.
pub fn note_eight_states<'a>(answers: impl Iterator<Item = &'a mut Answer>) {
    let mut answers = Vec::from_iter(answers.filter(|own| own.ss8.is_empty()));
    let is_finer = |letter: &u8| b"GIBTS".contains(&letter.to_ascii_uppercase());
    if answers.iter().any(|own| own.states.iter().any(is_finer)) {
        (answers.iter_mut()).for_each(|own| own.ss8 = String::from_utf8_lossy(&own.states).into());
    }
}

fn read_any(mut lines: Lines, id: &str) -> Result<Vec<Answer>> {
    let head = lines.peek(HEAD_BYTES)?;
    let keys = head.trim_ascii_start().strip_prefix(b"{");
    if keys.is_some_and(|keys| keys.trim_ascii_start().starts_with(b"\"chains\"")) {
        return json(lines.limit(MAX_BYTES));
    }
    if [
        &b"##gff"[..],
        b"<svg",
        b"id\tstart\tend",
        b"id\tlength\thelix",
    ]
    .iter()
    .any(|own| head.starts_with(own))
    {
        return Err(Error::new(
            "this format does not list every residue; predict as json, tsv, csv, ss2, horiz or fasta",
        ));
    }
    if Sheet::begins(&head, is_header) {
        return rows(&Sheet::read(lines, is_header, "columns of ids and states")?);
    }
    match Format::detect(&mut lines)? {
        Format::Psipred => (psipred::read_whole(&mut lines, id)?.into_iter())
            .map(|(chain, probabilities)| {
                Ok(Answer {
                    probabilities,
                    ..Answer::of_labels(&chain)?
                })
            })
            .collect(),
        Format::Fasta => records(fasta::Reader::new(lines).collect::<Result<_>>()?),
        Format::Corpus => Err(Error::new(
            "this is a corpus, whose states are labels and not predictions",
        )),
        _ => Err(Error::new(
            "predictions are .ss2 or .horiz, states under FASTA headers, a table with the columns \
             id and ss, or psrsm's json",
        )),
    }
}

fn json(mut lines: Lines) -> Result<Vec<Answer>> {
    let mut text = Vec::new();
    while lines.advance()? {
        text.extend(lines.line().iter().chain(b"\n"));
    }
    let answer = |(chain, own): (Chain, Prediction)| Answer {
        id: chain.id().into(),
        seq: chain.seq().into(),
        states: own.letters().into(),
        probabilities: own.probabilities().into(),
        ss8: own.ss8().unwrap_or_default().into(),
        disorder: own.disorder().unwrap_or_default().into(),
    };
    Ok(prediction::read_json(&text)?
        .into_iter()
        .map(answer)
        .collect())
}

/// States alone, a sequence and then its states, or a record for each of those two.
fn records(records: Vec<fasta::Record>) -> Result<Vec<Answer>> {
    let (mut answers, mut records) = (Vec::new(), records.into_iter().peekable());
    while let Some(record) = records.next() {
        let is_its_states = |next: &fasta::Record| next.id == record.id && !is_labels(&record.text);
        let (seq, states) = match records.next_if(is_its_states) {
            Some(next) => (record.letters(), next.text),
            None => sequence_and_labels(&record).unwrap_or((Vec::new(), record.text.clone())),
        };
        let note = |key| {
            record
                .description
                .split(' ')
                .find_map(|word| word.strip_prefix(key))
        };
        let disorder = note("disordered=").map(|runs| disorder(runs, states.len()));
        answers.push(Answer {
            seq: String::from_utf8_lossy(&seq).to_uppercase(),
            ss8: note("ss8=").unwrap_or_default().into(),
            disorder: disorder.flatten().unwrap_or_default(),
            id: record.id.clone(),
            states,
            probabilities: Vec::new(),
        });
    }
    Ok(with_coil_spelt(answers))
}

fn with_coil_spelt(mut answers: Vec<Answer>) -> Vec<Answer> {
    let coil = Coil::of(answers.iter().flat_map(|own| &own.states).copied());
    (answers.iter_mut()).for_each(|own| own.states = coil.spell(&own.states));
    answers
}

/// From `1-12,70-76` or `none`.
fn disorder(runs: &str, residues: usize) -> Option<Vec<f32>> {
    let mut all = vec![0.0; residues];
    for run in runs.split(',').filter(|&run| run != "none") {
        let (first, last) = run.split_once('-')?;
        all.get_mut(first.parse::<usize>().ok()?.checked_sub(1)?..last.parse().ok()?)?
            .fill(1.0);
    }
    Some(all)
}

fn is_header(line: &Header) -> bool {
    !line.is_spaced() && line.has(table::ID) && (line.has(STATES) || line.has(table::LABELS))
}

/// A row for each chain or, with a column `pos`, for each residue.
fn rows(sheet: &Sheet) -> Result<Vec<Answer>> {
    let (ids, position) = (table::Ids::of(sheet)?, sheet.column(&["pos"])?);
    let states = sheet.require(STATES)?;
    let [seq, ss8, disorder, h, e, c] = [
        &[&["aa"], table::SEQUENCE].concat()[..],
        &["ss8"],
        &["p_disorder"],
        &["p_h"],
        &["p_e"],
        &["p_c"],
    ]
    .map(|own| sheet.column(own));
    let (seq, ss8, disorder, probabilities) = (seq?, ss8?, disorder?, h?.zip(e?).zip(c?));
    let mut answers = Vec::<Answer>::new();
    sheet.rows(|row| {
        // The apostrophe that keeps a spreadsheet from running an id.
        let own = ids.in_row(&row);
        let own = own
            .strip_prefix('\'')
            .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
            .unwrap_or(&own);
        let position = position.map_or(Ok(1.0), |column| value(&row, column))?;
        if position == 1.0 {
            answers.push(Answer {
                id: own.into(),
                ..Answer::default()
            });
        }
        let follows =
            |last: &&mut Answer| last.id == own && (last.states.len() + 1) as f32 == position;
        let unordered = || {
            Error::new(format!("residue {position} does not follow the one before")).in_chain(own)
        };
        let answer = answers.last_mut().filter(follows).ok_or_else(unordered)?;
        let letters = |column| row.text(column).replace(' ', "");
        answer.states.extend(letters(states).bytes());
        answer
            .seq
            .extend(seq.map(|column| letters(column).to_uppercase()));
        answer.ss8.extend(ss8.map(letters));
        answer
            .disorder
            .extend(disorder.map(|column| value(&row, column)).transpose()?);
        if let Some(((h, e), c)) = probabilities {
            answer
                .probabilities
                .push([value(&row, h)?, value(&row, e)?, value(&row, c)?]);
        }
        Ok(())
    })?;
    Ok(with_coil_spelt(answers))
}

/// With a decimal point or comma.
fn value(row: &Row, column: usize) -> Result<f32> {
    let text = row.text(column).replace(',', ".");
    number(text.as_bytes())
        .ok_or_else(|| Error::new(format!("\"{}\" is no number", excerpt(text.as_bytes()))))
}
