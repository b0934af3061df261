//! A chain as a JSON object.

use std::fmt;
use std::io::{self, Write};
use std::sync::LazyLock;

use ndarray::Array2;
use serde::de::{self, MapAccess, Visitor};
use serde::ser::{self, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::scores::{COLUMNS, Scores};
use crate::{Chain, Error, Result, pssm};

/// Records with no `version` key have this one. Only a change of meaning would raise it.
const VERSION: u32 = 1;
pub(crate) const JSON_ARRAY: &str =
    "a JSON array; a corpus has one object per line, which `jq -c '.[]'` gives";

#[derive(Default)]
struct Record {
    version: Option<u32>,
    id: String,
    seq: String,
    ss: Option<String>,
    pssm: Option<Scores>,
    other_keys: Vec<(String, String)>,
}

/// A record's chain. The outer error condemns the file, and the inner one only this record.
pub(super) type Parsed = Result<Result<Chain>>;

impl Record {
    fn parse(self) -> Parsed {
        if let Some(version) = self.version.filter(|&version| version != VERSION) {
            return Err(Error::new(format!(
                "the record has format version {version}; this psrsm reads version {VERSION}"
            )));
        }
        let chain = self.into_chain();
        chain.iter().try_for_each(pssm::check)?;
        Ok(chain)
    }

    fn into_chain(self) -> Result<Chain> {
        let mut chain = Chain::new(self.id, self.seq)?;
        if let Some(letters) = self.ss {
            chain = chain.with_labels(letters)?;
        }
        if let Some(Scores(mut scores)) = self.pssm {
            scores.shrink_to_fit();
            let shape = (scores.len() / COLUMNS, COLUMNS);
            chain = chain.with_pssm(Array2::from_shape_vec(shape, scores).map_err(Error::new)?)?;
        }
        chain.other_keys = self.other_keys;
        match resolved_in(&chain) {
            Some(resolved) => chain.with_resolved(resolved),
            None => Ok(chain),
        }
    }
}

/// The first release ignored this key, so a corpus may use it for something else.
fn resolved_in(chain: &Chain) -> Option<Vec<bool>> {
    let (_, json) = chain.other_keys.iter().find(|(key, _)| key == "resolved")?;
    let marks = json.strip_prefix('"')?.strip_suffix('"')?;
    let fits = marks.len() == chain.len() && marks.bytes().all(|mark| b"01".contains(&mark));
    fits.then(|| marks.bytes().map(|mark| mark == b'1').collect())
}

fn marks(resolved: &[bool]) -> String {
    String::from_iter(resolved.iter().map(|&is| if is { '1' } else { '0' }))
}

/// Written out, because serde's `flatten` would respell the numbers of the other keys.
impl<'de> Visitor<'de> for Record {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a chain: an object with `id` and `seq`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "version" => self.version = map.next_value()?,
                "id" => self.id = map.next_value()?,
                "seq" => self.seq = map.next_value()?,
                "ss" => self.ss = map.next_value()?,
                "pssm" => self.pssm = map.next_value()?,
                _ => {
                    let value: Box<RawValue> = map.next_value()?;
                    self.other_keys.push((key, value.get().into()));
                    continue;
                }
            }
            if seen.contains(&key) {
                return Err(de::Error::custom(format!("duplicate field `{key}`")));
            }
            seen.push(key);
        }
        let is_missing = |key: &&str| !seen.iter().any(|seen| seen == key);
        match ["id", "seq"].into_iter().find(is_missing) {
            Some(key) => Err(de::Error::missing_field(key)),
            None => Ok(self),
        }
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

pub(super) fn parse(line: &[u8]) -> Parsed {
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
        Ok(record) => return record.parse(),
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
            .parse()
            .flatten()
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
        if let Some(resolved) = self.resolved() {
            map.serialize_entry("resolved", &marks(resolved))?;
        }
        if let Some(pssm) = self.pssm() {
            let pssm = pssm.as_standard_layout();
            let scores = pssm.as_slice().expect("the layout is standard");
            map.serialize_entry("pssm", scores.as_chunks::<COLUMNS>().0)?;
        }
        for (key, value) in &self.other_keys {
            let value: &RawValue = serde_json::from_str(value).map_err(ser::Error::custom)?;
            map.serialize_entry(key, value)?;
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
    if let Some(resolved) = chain.resolved() {
        write!(text, ",\"resolved\":\"{}\"", marks(resolved))?;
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
    for (key, value) in &chain.other_keys {
        write!(text, ",{}:{value}", serde_json::to_string(key)?)?;
    }
    text.extend(b"}\n");
    Ok(())
}
