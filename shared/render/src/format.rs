//! The formats in which predictions are written.

use std::path::Path;
use std::str::FromStr;
use std::{fmt, io};

pub(crate) const JSON_OPENING: &str = "{\"chains\":[";
/// The first columns of each table, which every model fills.
pub(crate) const RESIDUE_COLUMNS: &str = "id pos aa ss confidence p_h p_e p_c";
pub(crate) const SEGMENT_COLUMNS: &str = "id start end ss length confidence";
pub(crate) const SUMMARY_COLUMNS: &str = "id length helix strand coil";
pub(crate) const GFF_OPENING: &str = "##gff-version 3\n#!processor psrsm\n";

/// `docs/formats.md` gives each one's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Horiz,
    Ss2,
    Fasta,
    Tsv,
    Json,
    Svg,
    Csv,
    Segments,
    Gff3,
    Summary,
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
            Self::Csv,
            Self::Segments,
            Self::Gff3,
            Self::Summary,
        ]
        .into_iter()
    }

    /// Also the extension of its files.
    pub fn name(self) -> &'static str {
        Self::EXTENSIONS[self as usize]
    }

    /// All that a file of predictions may end in: each format's name, then `.fa` for FASTA,
    /// `.gff` for GFF3 and `.txt` for any.
    pub const EXTENSIONS: &[&str] = &[
        "horiz", "ss2", "fasta", "tsv", "json", "svg", "csv", "segments", "gff3", "summary", "fa",
        "gff", "txt",
    ];

    /// The format that a file's name asks for, which is `horiz` if the name does not say.
    pub fn of_path(path: &Path) -> io::Result<Self> {
        let extension = base::output::extension(path);
        let name = match extension.as_deref() {
            None | Some("txt" | "out") => "horiz",
            Some("fa") => "fasta",
            Some("gff") => "gff3",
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
            Self::Csv => "text/csv; charset=utf-8",
            _ => "text/plain; charset=utf-8",
        }
    }

    /// Whether psrsm could have written a file that begins so.
    pub fn could_begin(text: &str) -> bool {
        let first = text.lines().next().unwrap_or_default();
        let is_states = |line: &str| line.chars().all(|letter| "HEC".contains(letter));
        Self::is_table_or_picture(text)
            || first.starts_with("# PSIPRED ") && first.contains("(psrsm)")
            || first == JSON_OPENING
                && (text.contains("\",\"seq\":\"") || text.lines().nth(1) == Some("]}"))
            || (text.lines().step_by(2).all(|line| line.starts_with('>'))
                && text.lines().skip(1).step_by(2).all(is_states))
    }

    /// The same for the formats that hold nothing to predict from.
    pub fn is_table_or_picture(text: &str) -> bool {
        let begins = |columns: &str, separator| text.starts_with(&columns.replace(' ', separator));
        [RESIDUE_COLUMNS, SEGMENT_COLUMNS, SUMMARY_COLUMNS]
            .iter()
            .any(|own| begins(own, "\t"))
            || begins(RESIDUE_COLUMNS, ",")
            || text.starts_with(GFF_OPENING)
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
