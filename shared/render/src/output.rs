//! Every output format of a prediction: the text formats, and SVG.

use std::{
    fmt,
    io::{self, Write},
    path::Path,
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
    #[allow(non_upper_case_globals)]
    pub const Json: Self = Self::Text(prediction::Format::Json);

    /// All that a file of predictions may end in. `.txt` suits any format.
    pub const EXTENSIONS: &[&str] = &["horiz", "ss2", "fasta", "fa", "tsv", "json", "svg", "txt"];

    /// The format that a file's name asks for, which is `horiz` if the name does not say.
    pub fn of_path(path: &Path) -> io::Result<Self> {
        let extension = base::output::extension(path);
        let name = match extension.as_deref() {
            None | Some("txt" | "out") => "horiz",
            Some("fa") => "fasta",
            Some(other) => other,
        };
        name.parse().map_err(|list| {
            let path = path.display();
            io::Error::other(format!("cannot write {path} as .{name}: {list}"))
        })
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Svg => "image/svg+xml",
            _ => "text/plain; charset=utf-8",
        }
    }

    /// Whether [`Writer`] could have written a file that begins so.
    pub fn could_begin(text: &str) -> bool {
        let first = text.lines().next().unwrap_or_default();
        let is_states = |line: &str| line.chars().all(|letter| "HEC".contains(letter));
        Self::is_table_or_picture(text)
            || first.starts_with("# PSIPRED ") && first.contains("(psrsm)")
            || first == "{\"chains\":[" && text.contains("\",\"seq\":\"")
            || (text.lines().step_by(2).all(|line| line.starts_with('>'))
                && text.lines().skip(1).step_by(2).all(is_states))
    }

    /// The same for the two formats that hold nothing to predict from.
    pub fn is_table_or_picture(text: &str) -> bool {
        text.starts_with("id\tpos\taa\tss\tconfidence\t")
            || text.starts_with("<svg ") && text.contains("\"Predicted secondary structure of ")
    }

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
