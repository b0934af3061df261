//! The inference service's messages, and their conversions to and from chains and predictions.

use ndarray::Array2;
use protein::{AMINO_ACIDS, Assignment, State};

tonic::include_proto!("psrsm.inference.v1");

pub const SOURCE: &str = include_str!("../psrsm/inference.proto");
/// For reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("inference");

impl From<&protein::Chain> for Chain {
    fn from(chain: &protein::Chain) -> Self {
        let scores = chain.pssm().into_iter().flatten();
        Self {
            id: chain.id().into(),
            seq: chain.seq().into(),
            pssm: scores.map(|&score| score.into()).collect(),
        }
    }
}

impl TryFrom<Chain> for protein::Chain {
    type Error = protein::Error;

    fn try_from(message: Chain) -> protein::Result<Self> {
        let chain = Self::new(message.id, message.seq)?;
        if message.pssm.is_empty() {
            return Ok(chain);
        }
        let (count, length) = (message.pssm.len(), chain.len());
        let scores = message.pssm.into_iter().map(i8::try_from);
        let scores = (scores.collect::<Result<_, _>>())
            .map_err(|_| chain.error("a PSSM score lies outside -128 to 127"))?;
        let pssm = Array2::from_shape_vec((length, AMINO_ACIDS.len()), scores).map_err(|_| {
            chain.error(format!(
                "{count} PSSM scores for {length} residues, not 20 each"
            ))
        })?;
        let chain = chain.with_pssm(pssm)?;
        protein::pssm::check(&chain).map(|()| chain)
    }
}

impl Prediction {
    pub fn new(chain: &protein::Chain, prediction: &protein::Prediction) -> Self {
        let column = |s: State| prediction.probabilities().iter().map(move |p| p[s.index()]);
        let [p_h, p_e, p_c] = State::ALL.map(|state| column(state).collect());
        Self {
            id: chain.id().into(),
            seq: chain.seq().into(),
            ss: prediction.letters(),
            confidence: prediction.confidences().map(u32::from).collect(),
            p_h,
            p_e,
            p_c,
            structural_class: prediction.class().map_or("", Assignment::name).into(),
            ss8: prediction.ss8().unwrap_or_default().into(),
            p_disorder: prediction.disorder().unwrap_or_default().into(),
        }
    }

    /// `None` unless this is a whole prediction of `chain`.
    pub fn of(&self, chain: &protein::Chain) -> Option<protein::Prediction> {
        let lengths = [
            self.ss.len(),
            self.p_h.len(),
            self.p_e.len(),
            self.p_c.len(),
        ];
        let optional = [self.ss8.len(), self.p_disorder.len()];
        let is_whole = |length: &usize| [0, chain.len()].contains(length);
        if self.id != chain.id() || lengths != [chain.len(); 4] || !optional.iter().all(is_whole) {
            return None;
        }
        let states = self.ss.bytes().map(State::from_dssp);
        let probabilities = (0..chain.len()).map(|r| [self.p_h[r], self.p_e[r], self.p_c[r]]);
        let mut prediction =
            protein::Prediction::new(states.collect::<Option<_>>()?, probabilities.collect());
        if !self.structural_class.is_empty() {
            prediction.set_class(Assignment::named(&self.structural_class)?);
        }
        if !self.ss8.is_empty() {
            prediction = prediction.with_ss8(self.ss8.clone());
        }
        if !self.p_disorder.is_empty() {
            prediction = prediction.with_disorder(self.p_disorder.clone());
        }
        prediction.fits(chain.len()).then_some(prediction)
    }
}
