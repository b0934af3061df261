//! The formats in which predictions are written.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, io};

pub(crate) const JSON_OPENING: &str = "{\"chains\":[";
pub(crate) const TSV_HEADER: &str = "id\tpos\taa\tss\tconfidence\tp_h\tp_e\tp_c";

/// `docs/formats.md` gives each one's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Horiz,
    Ss2,
    Fasta,
    Tsv,
    Json,
    Svg,
}

impl Format {
    pub fn all() -> impl Iterator<Item = Self> {
        [
            Self::Horiz,
            Self::Ss2,
            Self::Fasta,
            Self::Tsv,
            Self::Json,
            Self::Svg,
        ]
        .into_iter()
    }

    /// Also the extension of its files.
    pub fn name(self) -> &'static str {
        Self::EXTENSIONS[self as usize]
    }

    /// All that a file of predictions may end in: each format's name, then `.fa` for FASTA and
    /// `.txt` for any.
    pub const EXTENSIONS: &[&str] = &["horiz", "ss2", "fasta", "tsv", "json", "svg", "fa", "txt"];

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

    /// Whether psrsm could have written a file that begins so.
    pub fn could_begin(text: &str) -> bool {
        let first = text.lines().next().unwrap_or_default();
        let is_states = |line: &str| line.chars().all(|letter| "HEC".contains(letter));
        Self::is_table_or_picture(text)
            || first.starts_with("# PSIPRED ") && first.contains("(psrsm)")
            || first == JSON_OPENING && text.contains("\",\"seq\":\"")
            || (text.lines().step_by(2).all(|line| line.starts_with('>'))
                && text.lines().skip(1).step_by(2).all(is_states))
    }

    /// The same for the two formats that hold nothing to predict from.
    pub fn is_table_or_picture(text: &str) -> bool {
        text.starts_with(TSV_HEADER)
            || text.starts_with("<svg ") && text.contains("\"Predicted secondary structure of ")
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
