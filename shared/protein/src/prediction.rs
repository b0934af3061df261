//! What a model says of a chain.

mod segment;

use serde::{Deserialize, Serialize};

use crate::{Assignment, Chain, Error, Labels, Result, State};
use segment::runs;
pub use segment::{Kind, Segment};

/// A state and three probabilities for each residue of one chain.
///
/// It serialises without its class. Check one that was read with [`fits`](Self::fits).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    states: Vec<State>,
    probabilities: Vec<[f32; 3]>,
    #[serde(skip)]
    class: Option<Assignment>,
    ss8: Option<String>,
    disorder: Option<Vec<f32>>,
}

impl Prediction {
    /// Probabilities are in the order of [`State::ALL`].
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn new(states: Vec<State>, probabilities: Vec<[f32; 3]>) -> Self {
        assert_eq!(states.len(), probabilities.len());
        Self {
            states,
            probabilities,
            class: None,
            ss8: None,
            disorder: None,
        }
    }

    /// Adds one of the letters HGIEBTSC for each residue.
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn with_ss8(mut self, letters: String) -> Self {
        assert_eq!(letters.len(), self.states.len());
        self.ss8 = Some(letters);
        self
    }

    /// Adds each residue's probability of being missing from a structure.
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn with_disorder(mut self, probabilities: Vec<f32>) -> Self {
        assert_eq!(probabilities.len(), self.states.len());
        self.disorder = Some(probabilities);
        self
    }

    /// Whether it is a whole and sound prediction of this many residues.
    pub fn fits(&self, residues: usize) -> bool {
        let optional = [self.ss8().map(str::len), self.disorder().map(<[f32]>::len)];
        let mut lengths =
            (optional.into_iter().flatten()).chain([self.states.len(), self.probabilities.len()]);
        let mut shares =
            (self.probabilities.iter().flatten()).chain(self.disorder.iter().flatten());
        let mut letters = self.ss8().unwrap_or_default().bytes();
        lengths.all(|length| length == residues)
            && shares.all(|share| (0.0..=1.0).contains(share))
            && letters.all(|letter| State::from_dssp(letter).is_some())
    }

    /// Each helix, strand and disordered stretch, in the order of their starts.
    pub fn segments(&self) -> Vec<Segment> {
        let kinds = self.states.iter().map(|state| match state {
            State::Helix => Some(Kind::Helix),
            State::Strand => Some(Kind::Strand),
            State::Coil => None,
        });
        let mut segments = runs(kinds.zip(self.confidences()));
        let disorder = self.disorder().unwrap_or_default().iter();
        segments.extend(runs(disorder.map(|&p| {
            (
                (p > 0.5).then_some(Kind::Disordered),
                confidence(2.0 * p - 1.0),
            )
        })));
        segments.sort_by_key(|segment| segment.start);
        segments
    }

    /// DSSP's eight states, if the model predicts them.
    pub fn ss8(&self) -> Option<&str> {
        self.ss8.as_deref()
    }

    /// Each residue's probability of disorder, if the model predicts it.
    pub fn disorder(&self) -> Option<&[f32]> {
        self.disorder.as_deref()
    }

    /// The structural class, if a class model was asked.
    pub fn class(&self) -> Option<Assignment> {
        self.class
    }

    pub fn set_class(&mut self, class: Assignment) {
        self.class = Some(class);
    }

    /// Whether each residue is more likely to be disordered than not.
    pub fn disordered(&self) -> Option<impl Iterator<Item = bool> + Clone> {
        Some(self.disorder()?.iter().map(|&p| p > 0.5))
    }

    /// What follows the title of a text format: ` class=all-alpha`, or nothing.
    pub fn class_note(&self) -> String {
        self.class
            .map_or(String::new(), |class| format!(" class={class}"))
    }

    pub fn states(&self) -> &[State] {
        &self.states
    }

    pub fn probabilities(&self) -> &[[f32; 3]] {
        &self.probabilities
    }

    /// From 0 to 9, as PSIPRED has it: the state's lead over the runner-up, in whole tenths.
    pub fn confidences(&self) -> impl ExactSizeIterator<Item = u8> + '_ {
        self.states
            .iter()
            .zip(&self.probabilities)
            .map(|(state, p)| {
                let own = state.index();
                confidence(p[own] - p[(own + 1) % 3].max(p[(own + 2) % 3]))
            })
    }

    /// The states as a string of H, E and C.
    pub fn letters(&self) -> String {
        self.states.iter().map(|state| state.letter()).collect()
    }

    /// The confidences as a string of digits.
    pub fn digits(&self) -> String {
        self.confidences()
            .map(|confidence| char::from(b'0' + confidence))
            .collect()
    }

    /// This prediction as JSON has it.
    pub fn record<'a>(&'a self, chain: &'a Chain) -> Record<'a> {
        Record {
            id: chain.id(),
            seq: chain.seq(),
            ss: self.letters(),
            class: self.class,
            confidence: self.confidences().collect(),
            probabilities: &self.probabilities,
            ss8: self.ss8(),
            p_disorder: self.disorder(),
            description: chain.description(),
        }
    }
}

/// Reads the format `json`.
pub fn read_json(text: &[u8]) -> Result<Vec<(Chain, Prediction)>> {
    #[derive(Deserialize)]
    struct Document {
        chains: Vec<Stored>,
    }
    #[derive(Deserialize)]
    struct Stored {
        id: String,
        seq: String,
        ss: String,
        class: Option<String>,
        probabilities: Vec<[f32; 3]>,
        ss8: Option<String>,
        p_disorder: Option<Vec<f32>>,
        #[serde(default)]
        description: String,
    }
    let read =
        |stored: Stored| {
            let chain = Chain::new(stored.id, stored.seq)?.with_description(&stored.description);
            let class = |name: String| {
                Assignment::named(&name).ok_or_else(|| chain.error("its class is unknown"))
            };
            let prediction = Prediction {
                states: Labels::new(stored.ss)
                    .map_err(|error| error.in_chain(chain.id()))?
                    .states()
                    .flatten()
                    .collect(),
                probabilities: stored.probabilities,
                class: stored.class.map(class).transpose()?,
                ss8: stored.ss8,
                disorder: stored.p_disorder,
            };
            match prediction.fits(chain.len()) {
                true => Ok((chain, prediction)),
                false => Err(chain
                    .error("it needs a state, and probabilities from 0 to 1, for each residue")),
            }
        };
    let document: Document = serde_json::from_slice(text).map_err(Error::new)?;
    document.chains.into_iter().map(read).collect()
}

fn confidence(lead: f32) -> u8 {
    ((10.0 * lead) as u8).min(9)
}

#[derive(Debug, Serialize)]
pub struct Record<'a> {
    pub id: &'a str,
    pub seq: &'a str,
    pub ss: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<Assignment>,
    pub confidence: Vec<u8>,
    /// H, E, C for each residue.
    pub probabilities: &'a [[f32; 3]],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ss8: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_disorder: Option<&'a [f32]>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub description: &'a str,
}
