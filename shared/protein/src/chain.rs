//! One protein chain.

use ndarray::{Array2, ArrayView2};

use crate::{Error, Experiment, Labels, Result};

/// The columns of a PSSM, in PSI-BLAST's order.
pub const AMINO_ACIDS: &[u8; 20] = b"ARNDCQEGHILKMFPSTWYV";

/// The longest chain that is read. Titin has about 35,000 residues.
pub const MAX_RESIDUES: usize = 100_000;

const MAX_ID_BYTES: usize = 1000;
/// NCBI joins the titles of identical sequences, at times by the thousand.
const MAX_DESCRIPTION_BYTES: usize = 4000;

/// A named sequence of at least one residue. Labels and PSSM, if present, are as long as it is.
///
/// It serialises as a corpus record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chain {
    id: String,
    description: String,
    seq: String,
    labels: Option<Labels>,
    pssm: Option<Array2<i8>>,
    resolved: Option<Vec<bool>>,
    /// The keys of its corpus record that psrsm does not read, each with its JSON text.
    pub(crate) other_keys: Vec<(String, String)>,
}

impl Chain {
    /// Takes any letters as residues, in either case.
    pub fn new(id: impl Into<String>, seq: impl AsRef<[u8]>) -> Result<Self> {
        let id = checked_id(id.into())?;
        let seq = checked_seq(seq.as_ref()).map_err(|error| error.in_chain(&id))?;
        Ok(Self {
            id,
            description: String::new(),
            seq,
            labels: None,
            pssm: None,
            resolved: None,
            other_keys: Vec::new(),
        })
    }

    pub fn with_id(self, id: impl Into<String>) -> Result<Self> {
        Ok(Self {
            id: checked_id(id.into())?,
            ..self
        })
    }

    pub fn with_labels(self, letters: impl AsRef<[u8]>) -> Result<Self> {
        let labels = Labels::new(letters).map_err(|error| error.in_chain(&self.id))?;
        self.check_length(labels.as_str().len(), "labels")?;
        Ok(Self {
            labels: Some(labels),
            ..self
        })
    }

    /// Takes a row per residue and a column per letter of [`AMINO_ACIDS`].
    pub fn with_pssm(self, pssm: Array2<i8>) -> Result<Self> {
        self.check_length(pssm.nrows(), "PSSM rows")?;
        if pssm.ncols() != AMINO_ACIDS.len() {
            return Err(self.error(format!("the PSSM has {} columns, not 20", pssm.ncols())));
        }
        Ok(Self {
            pssm: Some(pssm),
            ..self
        })
    }

    /// Takes for each residue whether the structure shows it.
    pub fn with_resolved(mut self, resolved: Vec<bool>) -> Result<Self> {
        self.check_length(resolved.len(), "marks of `resolved`")?;
        self.other_keys.retain(|(key, _)| key != "resolved");
        self.resolved = Some(resolved);
        Ok(self)
    }

    /// Takes the rest of a FASTA header.
    pub fn with_description(self, text: &str) -> Self {
        let kept = &text[..text.floor_char_boundary(MAX_DESCRIPTION_BYTES)];
        let description = kept.replace(char::is_control, " ");
        Self {
            description,
            ..self
        }
    }

    /// Adds those of the experiment's keys that its record does not have yet.
    pub fn with_experiment(mut self, experiment: &Experiment) -> Self {
        let Ok(serde_json::Value::Object(keys)) = serde_json::to_value(experiment) else {
            unreachable!("it is a plain struct")
        };
        for (key, value) in keys.into_iter().filter(|(_, value)| !value.is_null()) {
            if self.other_keys.iter().all(|(known, _)| *known != key) {
                self.other_keys.push((key, value.to_string()));
            }
        }
        self
    }

    /// As far as its record tells. Fails if a key's value is of another kind.
    pub fn experiment(&self) -> Result<Experiment> {
        Ok(Experiment {
            method: self.other_key("method")?,
            resolution: self.other_key("resolution")?,
            released: self.other_key("released")?,
            deposited: self.other_key("deposited")?,
        })
    }

    fn other_key<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some((_, json)) = self.other_keys.iter().find(|(key, _)| key == name) else {
            return Ok(None);
        };
        let value = serde_json::from_str(json).and_then(serde_json::from_value);
        value.map_err(|cause| self.error(format!("its `{name}` cannot be read: {cause}")))
    }

    /// Without what training does not read, to save memory.
    pub fn stripped(self, keeps_pssm: bool) -> Self {
        Self {
            description: String::new(),
            pssm: self.pssm.filter(|_| keeps_pssm),
            other_keys: Vec::new(),
            ..self
        }
    }

    /// What followed the id in its header, if anything did. A corpus does not keep it.
    pub fn description(&self) -> &str {
        &self.description
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Upper-case ASCII letters.
    pub fn seq(&self) -> &str {
        &self.seq
    }

    #[expect(clippy::len_without_is_empty, reason = "a chain is never empty")]
    pub fn len(&self) -> usize {
        self.seq.len()
    }

    pub fn labels(&self) -> Option<&Labels> {
        self.labels.as_ref()
    }

    /// Whether any residue has a label.
    pub fn is_labelled(&self) -> bool {
        self.labels()
            .is_some_and(|labels| labels.states().any(|state| state.is_some()))
    }

    pub fn pssm(&self) -> Option<ArrayView2<'_, i8>> {
        self.pssm.as_ref().map(|pssm| pssm.view())
    }

    /// False for each residue that is missing from the structure.
    pub fn resolved(&self) -> Option<&[bool]> {
        self.resolved.as_deref()
    }

    pub fn require_labels(&self) -> Result<&Labels> {
        self.labels()
            .ok_or_else(|| self.error("has no labels (`ss`)"))
    }

    pub fn require_pssm(&self) -> Result<ArrayView2<'_, i8>> {
        self.pssm().ok_or_else(|| {
            self.error(
                "has no profile (`pssm`); `predict` and `corpus build` make one with --blast-db, \
                 and a model trained with --recipe esm or esm-large needs none",
            )
        })
    }

    /// An error that names this chain.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(cause).in_chain(&self.id)
    }

    fn check_length(&self, count: usize, what: &str) -> Result<()> {
        if count == self.len() {
            return Ok(());
        }
        Err(self.error(format!("{count} {what} for {} residues", self.len())))
    }
}

fn checked_id(id: String) -> Result<String> {
    let fault = if id.trim().is_empty() {
        return Err(Error::new("a chain's id is empty"));
    } else if id.len() > MAX_ID_BYTES {
        format!("the id is longer than {MAX_ID_BYTES} bytes")
    } else if id.contains(char::is_control) {
        // A tab or line end would break every output format.
        "the id holds a control character".to_owned()
    } else {
        return Ok(id);
    };
    Err(Error::new(fault).in_chain(&id))
}

fn checked_seq(seq: &[u8]) -> Result<String> {
    if seq.is_empty() {
        return Err(Error::new("the sequence is empty"));
    }
    if seq.len() > MAX_RESIDUES {
        return Err(Error::too_many_residues());
    }
    if let Some(index) = seq
        .iter()
        .position(|residue| !residue.is_ascii_alphabetic())
    {
        let found = seq[index].escape_ascii();
        return Err(Error::new(format!(
            "residue {} is '{found}', not a letter",
            index + 1
        )));
    }
    Ok(seq
        .iter()
        .map(|residue| char::from(residue.to_ascii_uppercase()))
        .collect())
}

impl Error {
    pub fn too_many_residues() -> Self {
        Self::new(format!(
            "the chain is longer than the limit of {MAX_RESIDUES} residues"
        ))
    }
}
