//! CIF's syntax: streams the rows of chosen categories.

use crate::text::Lines;
use crate::{Error, Result};

/// A category, such as `_atom_site`, and the columns wanted from it, all in lower case.
pub(super) type Table = (&'static str, &'static [&'static str]);

/// More columns than any category of the mmCIF dictionary has.
const MAX_COLUMNS: usize = 1000;

/// Calls `visit` with each row of these tables, after the number of its data block and its table's
/// index. A value that is absent, `.` or `?` is empty.
pub(super) fn read(
    lines: &mut Lines,
    tables: &[Table],
    visit: impl FnMut(usize, usize, &[Vec<u8>]) -> Result<()>,
) -> Result<()> {
    let mut parser = Parser {
        tables,
        visit,
        block: 0,
        category: None,
        looped: false,
        slots: Vec::new(),
        values: 0,
        row: Vec::new(),
    };
    let mut in_text = false;
    while lines.advance()? {
        let mut line = lines.line();
        if let Some(rest) = line.strip_prefix(b";") {
            in_text = !in_text;
            line = if in_text { b"." } else { rest };
        } else if in_text {
            continue;
        }
        if parser.block > 0 || has_prefix(line, b"data_") {
            parser.add_line(line).map_err(|error| lines.locate(error))?;
        }
    }
    parser.end_category().map_err(|error| lines.locate(error))
}

struct Parser<'a, F> {
    tables: &'a [Table],
    visit: F,
    block: usize,
    /// The open category's name, and its index among the tables if it is wanted.
    category: Option<(String, Option<usize>)>,
    looped: bool,
    /// For each of the category's columns, its place in `row`.
    slots: Vec<Option<usize>>,
    values: usize,
    row: Vec<Vec<u8>>,
}

impl<F: FnMut(usize, usize, &[Vec<u8>]) -> Result<()>> Parser<'_, F> {
    fn add_line(&mut self, mut line: &[u8]) -> Result<()> {
        if has_prefix(line, b"data_") {
            self.end_category()?;
            self.block += 1;
            return Ok(());
        }
        while let Some((token, quoted)) = next_token(&mut line) {
            match token {
                _ if quoted => self.add_value(token)?,
                [b'_', ..] => self.add_tag(&String::from_utf8_lossy(token).to_ascii_lowercase())?,
                _ if token.eq_ignore_ascii_case(b"loop_") => {
                    self.end_category()?;
                    self.looped = true;
                }
                _ if has_prefix(token, b"save_") || token == b"global_" || token == b"stop_" => {
                    self.end_category()?;
                }
                b"." | b"?" => self.add_value(b"")?,
                _ => self.add_value(token)?,
            }
        }
        Ok(())
    }

    fn add_tag(&mut self, tag: &str) -> Result<()> {
        let (name, column) = tag.split_once('.').unwrap_or((tag, ""));
        if self
            .category
            .as_ref()
            .is_some_and(|(open, _)| open != name || (self.looped && self.values > 0))
        {
            self.end_category()?;
        }
        let (_, table) = *self.category.get_or_insert_with(|| {
            (
                name.to_owned(),
                self.tables.iter().position(|(wanted, _)| *wanted == name),
            )
        });
        if let Some(table) = table {
            let columns = self.tables[table].1;
            self.row.resize(columns.len(), Vec::new());
            self.slots
                .push(columns.iter().position(|wanted| *wanted == column));
        }
        if self.slots.len() > MAX_COLUMNS {
            return Err(Error::new(format!(
                "{name} has more than {MAX_COLUMNS} columns"
            )));
        }
        Ok(())
    }

    fn add_value(&mut self, value: &[u8]) -> Result<()> {
        self.values += 1;
        let Some((_, Some(table))) = self.category else {
            return Ok(());
        };
        if let Some(slot) = self.slots[(self.values - 1) % self.slots.len()] {
            value.clone_into(&mut self.row[slot]);
        }
        if self.looped && self.values.is_multiple_of(self.slots.len()) {
            (self.visit)(self.block, table, &self.row)?;
        }
        Ok(())
    }

    fn end_category(&mut self) -> Result<()> {
        if let Some((name, Some(table))) = self.category.take() {
            if !self.values.is_multiple_of(self.slots.len()) {
                return Err(Error::new(format!("the last row of {name} is cut short")));
            }
            if !self.looped {
                (self.visit)(self.block, table, &self.row)?;
            }
        }
        (self.looped, self.values) = (false, 0);
        self.slots.clear();
        self.row.clear();
        Ok(())
    }
}

fn has_prefix(text: &[u8], prefix: &[u8]) -> bool {
    (text.get(..prefix.len())).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// Takes the next token off a line, and tells whether it was quoted.
fn next_token<'a>(line: &mut &'a [u8]) -> Option<(&'a [u8], bool)> {
    let text = line.trim_ascii_start();
    let first = *text.first().filter(|&&first| first != b'#')?;
    let ends_word = |at: usize| text.get(at).is_none_or(u8::is_ascii_whitespace);
    // A quote closes only before white space, so that O5' needs no escape.
    if (first == b'\'' || first == b'"')
        && let Some(end) = (1..text.len()).find(|&at| text[at] == first && ends_word(at + 1))
    {
        *line = &text[end + 1..];
        return Some((&text[1..end], true));
    }
    let (token, rest) = text.split_at((1..).find(|&at| ends_word(at))?);
    *line = rest;
    Some((token, false))
}
