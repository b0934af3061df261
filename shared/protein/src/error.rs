//! An error that says where it happened.

use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A cause, with as much of its file, line and chain as is known.
///
/// Each layer adds the part that it knows. The innermost wins, being the most exact.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    file: Option<String>,
    line: Option<u64>,
    chain: Option<String>,
    cause: String,
}

impl Error {
    pub fn new(cause: impl Display) -> Self {
        Self {
            file: None,
            line: None,
            chain: None,
            cause: cause.to_string(),
        }
    }

    pub fn in_file(mut self, file: impl Display) -> Self {
        self.file.get_or_insert_with(|| file.to_string());
        self
    }

    pub fn at_line(mut self, line: u64) -> Self {
        self.line.get_or_insert(line);
        self
    }

    pub fn in_chain(mut self, id: &str) -> Self {
        self.chain.get_or_insert_with(|| excerpt(id.as_bytes()));
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!("line {line}"));
        let chain = self.chain.as_ref().map(|id| format!("chain {id}"));
        let place: Vec<String> = [self.file.clone(), line, chain]
            .into_iter()
            .flatten()
            .collect();
        if place.is_empty() {
            write!(f, "{}", self.cause)
        } else {
            write!(f, "{}: {}", place.join(", "), self.cause)
        }
    }
}

impl std::error::Error for Error {}

/// A short, printable piece of a file's text, for a message.
pub fn excerpt(text: &[u8]) -> String {
    const MAX_BYTES: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]);
    let ellipsis = if text.len() > MAX_BYTES { "..." } else { "" };
    start
        .replace('\t', " ")
        .replace(char::is_control, "\u{fffd}")
        + ellipsis
}
