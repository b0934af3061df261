//! Streams predictions in one of the output formats.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::str::FromStr;

use crate::text::tsv_field;
use crate::{Chain, Error, Prediction, fasta, psipred};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Horiz,
    Ss2,
    Fasta,
    Tsv,
    Json,
}

impl Format {
    pub const ALL: [Format; 5] = [Self::Horiz, Self::Ss2, Self::Fasta, Self::Tsv, Self::Json];

    /// Also the extension of its files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Horiz => "horiz",
            Self::Ss2 => "ss2",
            Self::Fasta => "fasta",
            Self::Tsv => "tsv",
            Self::Json => "json",
        }
    }
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL
            .into_iter()
            .find(|format| format.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            Error::new(format!(
                "the formats are {}",
                Self::ALL.map(Self::name).join(", ")
            ))
        })
    }
}

/// Writes each chain with one call to `out`, which therefore needs no buffer.
pub struct Writer<W> {
    out: W,
    format: Format,
    /// Starts as the format's opening, so that nothing is written before the first chain.
    text: Vec<u8>,
    started: bool,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: Format) -> Self {
        let opening = match format {
            Format::Tsv => "id\tpos\taa\tss\tconfidence\tp_h\tp_e\tp_c\n",
            Format::Json => "{\"chains\":[",
            _ => "",
        };
        Self {
            out,
            format,
            text: opening.into(),
            started: false,
        }
    }

    pub fn write(&mut self, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
        let text = &mut self.text;
        match self.format {
            Format::Horiz => psipred::write_horiz(text, chain, prediction)?,
            Format::Ss2 => psipred::write_ss2(text, chain, prediction)?,
            Format::Fasta => {
                let header = chain.id().to_owned() + &prediction.class_note();
                fasta::write(text, header, &prediction.letters())?;
            }
            Format::Tsv => {
                if !self.started && prediction.class().is_some() {
                    text.splice(text.len() - 1.., *b"\tclass\n");
                }
                write_tsv(text, chain, prediction)?;
            }
            Format::Json => {
                text.extend_from_slice(if self.started { b",\n" } else { b"\n" });
                serde_json::to_writer(text, &prediction.record(chain))?;
            }
        }
        self.started = true;
        self.out.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }

    /// Closes the document, flushes, and gives `out` back.
    pub fn finish(mut self) -> io::Result<W> {
        if self.format == Format::Json {
            self.text.extend_from_slice(b"\n]}\n");
        }
        self.out.write_all(&self.text)?;
        self.out.flush()?;
        Ok(self.out)
    }
}

fn write_tsv(out: &mut Vec<u8>, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
    let id = tsv_field(chain.id());
    let class = prediction
        .class()
        .map_or(String::new(), |class| format!("\t{class}"));
    for (index, (aa, confidence)) in chain
        .seq()
        .chars()
        .zip(prediction.confidences())
        .enumerate()
    {
        let (position, ss) = (index + 1, prediction.states()[index]);
        let [h, e, c] = prediction.probabilities()[index];
        writeln!(
            out,
            "{id}\t{position}\t{aa}\t{ss}\t{confidence}\t{h:.3}\t{e:.3}\t{c:.3}{class}"
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::State;

    fn written(format: Format, ids: &[&str]) -> String {
        let probabilities = vec![[0.75, 0.05, 0.2], [0.0, 0.0, 1.0]];
        let prediction = Prediction::new(vec![State::Helix, State::Coil], probabilities);
        let mut writer = Writer::new(Vec::new(), format);
        for &id in ids {
            writer
                .write(&Chain::new(id, "MK").unwrap(), &prediction)
                .unwrap();
        }
        String::from_utf8(writer.finish().unwrap()).unwrap()
    }

    #[test]
    fn ss2_has_psipreds_columns_with_coil_first() {
        assert_eq!(
            written(Format::Ss2, &["a"]),
            "# PSIPRED VFORMAT (psrsm) a\n\n   1 M H   0.200  0.750  0.050\n   2 K C   1.000  0.000  0.000\n"
        );
    }

    #[test]
    fn fasta_holds_the_states() {
        assert_eq!(written(Format::Fasta, &["a", "b"]), ">a\nHC\n>b\nHC\n");
    }

    #[test]
    fn tsv_keeps_an_id_from_being_a_formula() {
        let text = written(Format::Tsv, &["=1+1", "\"x"]);
        let lines: Vec<&str> = text.lines().collect();
        assert!(lines[0].starts_with("id\tpos\taa\tss\t"));
        assert_eq!(lines[1], "'=1+1\t1\tM\tH\t5\t0.750\t0.050\t0.200");
        assert!(lines[4].starts_with("\"\"\"x\"\t2\tK\tC\t9"));
    }

    #[test]
    fn json_is_one_document_for_any_number_of_chains() {
        let parse =
            |ids| serde_json::from_str::<serde_json::Value>(&written(Format::Json, ids)).unwrap();
        assert_eq!(parse(&[]), serde_json::json!({"chains": []}));
        assert_eq!(
            parse(&["a", "\"b"])["chains"][1],
            serde_json::json!({"id": "\"b", "seq": "MK", "ss": "HC", "confidence": [5, 9],
                "probabilities": [[0.75, 0.05, 0.2], [0.0, 0.0, 1.0]]})
        );
    }
}
