//! Every output format of a prediction: the text formats, and SVG.

use std::{
    fmt,
    io::{self, Write},
    str::FromStr,
};

use protein::{Chain, MAX_RESIDUES, Prediction, prediction};

use crate::chain::{COLUMNS, Sheet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text(prediction::Format),
    Svg,
}

impl Format {
    pub fn all() -> impl Iterator<Item = Self> {
        let text = prediction::Format::ALL.into_iter().map(Self::Text);
        text.chain([Self::Svg])
    }

    /// Also the extension of its files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text(format) => format.name(),
            Self::Svg => "svg",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(f)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::all().find(|format| format.name().eq_ignore_ascii_case(name));
        let names: Vec<_> = Self::all().map(Self::name).collect();
        found.ok_or_else(|| format!("the formats are {}", names.join(", ")))
    }
}

/// Text is written as it comes. A picture states its height first, so it waits for `finish`.
pub struct Writer<W>(Kind<W>);

enum Kind<W> {
    Text(prediction::Writer<W>),
    Svg {
        out: W,
        sheet: Sheet,
        residues: usize,
    },
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: Format) -> Self {
        Self(match format {
            Format::Text(format) => Kind::Text(prediction::Writer::new(out, format)),
            Format::Svg => Kind::Svg {
                out,
                sheet: Sheet::new(COLUMNS, false),
                residues: 0,
            },
        })
    }

    pub fn write(&mut self, chain: &Chain, prediction: &Prediction) -> io::Result<()> {
        match &mut self.0 {
            Kind::Text(writer) => writer.write(chain, prediction),
            Kind::Svg {
                sheet, residues, ..
            } => {
                *residues += chain.len();
                if *residues > MAX_RESIDUES {
                    return Err(io::Error::other(format!(
                        "one picture holds at most {MAX_RESIDUES} residues; draw a file per chain"
                    )));
                }
                sheet.add(chain, prediction);
                Ok(())
            }
        }
    }

    /// Closes the document, flushes, and gives `out` back.
    pub fn finish(self) -> io::Result<W> {
        match self.0 {
            Kind::Text(writer) => writer.finish(),
            Kind::Svg { mut out, sheet, .. } => {
                out.write_all(sheet.finish().as_bytes())?;
                out.flush().map(|()| out)
            }
        }
    }
}
