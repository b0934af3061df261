use std::fmt;

use serde::{Deserialize, Serialize};
use simd::dense::Integers;

/// The bits of the integers in the linear layers. Each precision gives vectors of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub enum Precision {
    Eight,
    /// What a file means when it does not say.
    #[default]
    Sixteen,
}

impl Precision {
    pub fn bits(self) -> u32 {
        match self {
            Self::Eight => 8,
            Self::Sixteen => 16,
        }
    }

    pub(crate) fn integers(self) -> Integers {
        match self {
            Self::Eight => Integers::Bytes,
            Self::Sixteen => Integers::Shorts,
        }
    }
}

impl From<Precision> for u32 {
    fn from(precision: Precision) -> Self {
        precision.bits()
    }
}

impl TryFrom<u32> for Precision {
    type Error = String;

    fn try_from(bits: u32) -> Result<Self, String> {
        let known = [Self::Eight, Self::Sixteen];
        (known.into_iter().find(|precision| precision.bits() == bits))
            .ok_or_else(|| format!("the precision must be 8 or 16, not {bits}"))
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.bits().fmt(out)
    }
}
