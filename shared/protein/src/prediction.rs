//! What a model says of a chain.

use serde::Serialize;

use crate::{Assignment, Chain, State};

/// A state and three probabilities for each residue of one chain.
#[derive(Debug, Clone, PartialEq)]
pub struct Prediction {
    states: Vec<State>,
    probabilities: Vec<[f32; 3]>,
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
                let lead = p[own] - p[(own + 1) % 3].max(p[(own + 2) % 3]);
                ((10.0 * lead) as u8).min(9)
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
        }
    }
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
}
