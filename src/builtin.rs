//! The models that come with psrsm. `models/README.md` says how they were made.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use pipeline::prediction::Predictor;

const BASE: &[u8] = include_bytes!("../models/base.psrsm");
const LARGE: &[u8] = include_bytes!("../models/large.psrsm");
const CLASS: &[u8] = include_bytes!("../models/base-class.psrsm");

/// A predictor that needs only sequences. It gives three and eight states, disorder and the
/// structural class. Its first prediction downloads ESM-2's weights.
///
/// ```
/// let predictor = psrsm::Builtin::Base.open()?;
/// assert_eq!(predictor.model.targets().len(), 3);
/// # Ok::<(), psrsm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Builtin {
    /// On ESM-2 150M.
    #[default]
    Base,
    /// On ESM-2 650M.
    Large,
}

impl Builtin {
    /// The default first.
    pub const ALL: [Self; 2] = [Self::Base, Self::Large];

    /// As `--builtin` takes it.
    pub fn name(self) -> &'static str {
        ["base", "large"][self as usize]
    }

    /// The one of this name, unless a file has it.
    pub fn unless_file(path: &Path) -> Option<Self> {
        path.to_str()?.parse().ok().filter(|_| !path.is_file())
    }

    /// Verifies its checksum, and downloads nothing yet.
    pub fn open(self) -> Result<Predictor> {
        let (name, bytes) = ("the built-in model", [BASE, LARGE][self as usize]);
        Ok(Predictor {
            model: ensemble::Model::from_bytes(name, bytes.into())?.into(),
            class: Some(gasvm::Model::built_in(name, CLASS)?.into()),
        })
    }
}

impl FromStr for Builtin {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = Self::ALL.into_iter();
        (all.find(|own| own.name().eq_ignore_ascii_case(name)))
            .context("the built-in models are base and large")
    }
}
