//! A chain as a JSON object.

use std::fmt;
use std::io::{self, Write};
use std::sync::LazyLock;

use ndarray::Array2;
use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{AMINO_ACIDS, Chain, Error, MAX_RESIDUES, Result};

/// Records with no `version` key have this one. Only a change of meaning would raise it.
const VERSION: u32 = 1;
pub(crate) const JSON_ARRAY: &str =
    "a JSON array; a corpus has one object per line, which `jq -c '.[]'` gives";
const COLUMNS: usize = AMINO_ACIDS.len();

#[derive(Deserialize)]
#[serde(expecting = "a chain: an object with `id` and `seq`")]
struct Record {
    version: Option<u32>,
    id: String,
    seq: String,
    ss: Option<String>,
    pssm: Option<Scores>,
}

impl Record {
    fn into_chain(self) -> Result<Chain> {
        if let Some(version) = self.version.filter(|&version| version != VERSION) {
            return Err(Error::new(format!(
                "the record has format version {version}; this psrsm reads version {VERSION}"
            )));
        }
        let mut chain = Chain::new(self.id, self.seq)?;
        if let Some(letters) = self.ss {
            chain = chain.with_labels(letters)?;
        }
        if let Some(Scores(mut scores)) = self.pssm {
            scores.shrink_to_fit();
            let shape = (scores.len() / COLUMNS, COLUMNS);
            chain = chain.with_pssm(Array2::from_shape_vec(shape, scores).map_err(Error::new)?)?;
        }
        Ok(chain)
    }
}

pub(super) fn parse(line: &[u8]) -> Result<Chain> {
    #[derive(Deserialize)]
    struct Named {
        id: String,
    }

    if line.trim_ascii_start().starts_with(b"[") {
        return Err(Error::new(format!("this is {JSON_ARRAY}")));
    }
    if !line.trim_ascii_start().starts_with(b"{") {
        let found = crate::text::excerpt(line);
        return Err(Error::new(format!(
            "a corpus has one JSON object per line, but this line is \"{found}\"; \
             `psrsm corpus build` makes a corpus from other formats"
        )));
    }
    let fault = match serde_json::from_slice::<Record>(line) {
        Ok(record) => return record.into_chain(),
        Err(fault) => fault,
    };
    let error = Error::new(if fault.is_eof() {
        "the record is cut short; a corpus has one whole JSON object per line".to_owned()
    } else {
        // serde_json saw this line alone, so its line number would mislead.
        fault
            .to_string()
            .replace(" at line 1 column ", " at column ")
    });
    Err(match serde_json::from_slice::<Named>(line) {
        Ok(named) => error.in_chain(&named.id),
        Err(_) => error,
    })
}

impl<'de> Deserialize<'de> for Chain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Record::deserialize(deserializer)?
            .into_chain()
            .map_err(de::Error::custom)
    }
}

impl Serialize for Chain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", self.id())?;
        map.serialize_entry("seq", self.seq())?;
        if let Some(labels) = self.labels() {
            map.serialize_entry("ss", labels.as_str())?;
        }
        if let Some(pssm) = self.pssm() {
            let pssm = pssm.as_standard_layout();
            let scores = pssm.as_slice().expect("the layout is standard");
            map.serialize_entry("pssm", scores.as_chunks::<COLUMNS>().0)?;
        }
        map.end()
    }
}

/// Appends the line that `Serialize` would give, faster: scores are nearly all of it, and come from a table.
pub(super) fn append(text: &mut Vec<u8>, chain: &Chain) -> io::Result<()> {
    /// Each score's digits and comma, padded to a word, and their length.
    static SPELLINGS: LazyLock<[([u8; 8], usize); 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| {
            let (spelling, mut word) = (format!("{},", (byte as u8).cast_signed()), [0; 8]);
            word[..spelling.len()].copy_from_slice(spelling.as_bytes());
            (word, spelling.len())
        })
    });

    text.extend(b"{\"id\":");
    serde_json::to_writer(&mut *text, chain.id())?;
    write!(text, ",\"seq\":\"{}\"", chain.seq())?;
    if let Some(labels) = chain.labels() {
        write!(text, ",\"ss\":\"{}\"", labels.as_str())?;
    }
    if let Some(pssm) = chain.pssm() {
        text.extend(b",\"pssm\":");
        let (pssm, spellings) = (pssm.as_standard_layout(), &*SPELLINGS);
        let mut row = [b'['; 8 * COLUMNS];
        for scores in pssm
            .as_slice()
            .expect("the layout is standard")
            .as_chunks::<COLUMNS>()
            .0
        {
            let mut end = 2;
            for score in scores {
                let (word, length) = spellings[usize::from(score.cast_unsigned())];
                row[end..end + word.len()].copy_from_slice(&word);
                end += length;
            }
            row[end - 1] = b']';
            text.extend_from_slice(&row[..end]);
            row[0] = b',';
        }
        text.push(b']');
    }
    text.extend(b"}\n");
    Ok(())
}

/// A PSSM's rows, end to end, so that no row needs an allocation.
struct Scores(Vec<i8>);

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
