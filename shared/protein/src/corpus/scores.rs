//! A record's PSSM, from JSON.

use std::fmt;

use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::{AMINO_ACIDS, Error, MAX_RESIDUES};

pub(super) const COLUMNS: usize = AMINO_ACIDS.len();

/// A PSSM's rows, end to end, so that no row needs an allocation.
pub(super) struct Scores(pub Vec<i8>);

impl<'de> Deserialize<'de> for Scores {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Scores(Vec::with_capacity(256 * COLUMNS)))
    }
}

impl<'de> Visitor<'de> for Scores {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a PSSM: a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        while rows.next_element_seed(Row(&mut self.0))?.is_some() {
            if self.0.len() > MAX_RESIDUES * COLUMNS {
                return Err(de::Error::custom(Error::too_many_residues()));
            }
        }
        Ok(self)
    }
}

/// Appends one row.
struct Row<'a>(&'a mut Vec<i8>);

impl<'de> DeserializeSeed<'de> for Row<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Row<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a PSSM row: a list of 20 integers")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut scores: A) -> Result<(), A::Error> {
        let start = self.0.len();
        while let Some(score) = scores.next_element_seed(Score)? {
            self.0.push(score);
        }
        match self.0.len() - start {
            COLUMNS => Ok(()),
            count => Err(de::Error::custom(format!(
                "PSSM row {} has {count} scores, not {COLUMNS}",
                start / COLUMNS + 1
            ))),
        }
    }
}

struct Score;

impl<'de> DeserializeSeed<'de> for Score {
    type Value = i8;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<i8, D::Error> {
        deserializer.deserialize_i64(self)
    }
}

impl Visitor<'_> for Score {
    type Value = i8;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an unscaled PSSM score: an integer from -128 to 127")
    }

    fn visit_i64<E: de::Error>(self, score: i64) -> Result<i8, E> {
        i8::try_from(score).map_err(|_| E::invalid_value(de::Unexpected::Signed(score), &self))
    }

    fn visit_u64<E: de::Error>(self, score: u64) -> Result<i8, E> {
        i8::try_from(score).map_err(|_| E::invalid_value(de::Unexpected::Unsigned(score), &self))
    }

    /// NumPy users write `-3.0`.
    fn visit_f64<E: de::Error>(self, score: f64) -> Result<i8, E> {
        if f64::from(score as i8) == score {
            return Ok(score as i8);
        }
        Err(E::invalid_value(de::Unexpected::Float(score), &self))
    }
}
