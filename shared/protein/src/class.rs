//! SCOP's four main structural classes.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};

use crate::Error;
use crate::text::excerpt;

/// In the order of SCOP's letters a, b, c and d.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub enum Class {
    AllAlpha,
    AllBeta,
    AlphaSlashBeta,
    AlphaPlusBeta,
}

impl Class {
    pub const ALL: [Class; 4] = [
        Self::AllAlpha,
        Self::AllBeta,
        Self::AlphaSlashBeta,
        Self::AlphaPlusBeta,
    ];

    pub fn name(self) -> &'static str {
        ["all-alpha", "all-beta", "alpha/beta", "alpha+beta"][self as usize]
    }
}

impl FromStr for Class {
    type Err = Error;

    /// Takes names in the usual spellings, SCOP's letters, and SCOP's strings such as `c.37.1.8`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_lowercase();
        let mut name = match lower.split_once('.') {
            Some((letter, rest)) if rest.bytes().all(|b| b == b'.' || b.is_ascii_digit()) => letter,
            _ => &lower,
        }
        .to_owned();
        name.retain(|c| c.is_alphanumeric() || "+/".contains(c));
        for (long, short) in [("alpha", "a"), ("α", "a"), ("beta", "b"), ("β", "b")] {
            name = name.replace(long, short);
        }
        // SCOP itself writes "Alpha and beta proteins (a/b)".
        let name = name.replace("proteins", "");
        let cause = match name
            .strip_prefix("aandb")
            .filter(|rest| rest.len() == 3)
            .unwrap_or(&name)
        {
            "a" | "alla" => return Ok(Self::AllAlpha),
            "b" | "allb" => return Ok(Self::AllBeta),
            "c" | "a/b" => return Ok(Self::AlphaSlashBeta),
            "d" | "a+b" => return Ok(Self::AlphaPlusBeta),
            "" => return Err(Error::new("the class is missing")),
            "ab" | "aandb" => "could be alpha/beta or alpha+beta",
            "e" | "f" | "g" | "h" | "i" | "j" | "k" | "l" => {
                "is outside SCOP's classes a to d, which the method covers; leave such rows out"
            }
            _ => "is not all-alpha, all-beta, alpha/beta, alpha+beta, or SCOP's a, b, c or d",
        };
        Err(Error::new(format!(
            "class \"{}\" {cause}",
            excerpt(text.as_bytes())
        )))
    }
}

impl TryFrom<String> for Class {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Class> for &str {
    fn from(class: Class) -> Self {
        class.name()
    }
}

impl Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

/// What a class model says of a chain. One with neither helix nor strand has the class `none`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Assignment(pub Option<Class>);

impl Assignment {
    pub fn name(self) -> &'static str {
        self.0.map_or("none", Class::name)
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut all = Class::ALL.into_iter().map(Some).chain([None]).map(Self);
        all.find(|assignment| assignment.name() == name)
    }
}

impl Display for Assignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

impl Serialize for Assignment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_read() {
        let spellings = [
            "all-alpha|All_Alpha|all-α|alpha| A |a.1.1.2|All alpha proteins",
            "all-beta|ALL BETA|all–β|b|b.40",
            "alpha/beta|α/β|a / b|c|c.37.1.8|Alpha and beta proteins (a/b)",
            "alpha+beta|Alpha + Beta|a+b|D|Alpha and beta proteins (a+b)",
        ];
        for (class, spellings) in Class::ALL.into_iter().zip(spellings) {
            for spelling in spellings.split('|') {
                assert_eq!(spelling.parse(), Ok(class), "{spelling}");
            }
        }
    }

    #[test]
    fn other_names_are_refused_with_the_reason() {
        for (name, reason) in [
            ("alpha-beta", "could be"),
            ("Alpha Beta", "could be"),
            ("g.3.1.1", "outside SCOP's classes a to d"),
            ("membrane", "\"membrane\" is not all-alpha"),
            ("1", "is not all-alpha"),
            (" ", "missing"),
        ] {
            let error = name.parse::<Class>().unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}
